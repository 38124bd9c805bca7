// The code for halves, sub-groups and non-uniform work-groups, on the targets that the tests do not run on.

#include <cstdio>

#include "harness.hpp"

namespace clq::test {
namespace {

std::string with_halves() { return "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"; }

/// PTX, which ptxas must accept. Its newer versions no longer make code for GPUs before sm_75, but still read theirs.
std::string assembled(const std::string& source, const std::string& options = "", const std::string& target = "sm_90") {
  std::string code = build({.target = target, .options = options, .source = source}).code;
#ifdef PTXAS
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  FILE* assembler = popen("'" PTXAS "' -arch=sm_90 -o /dev/null -", "w");
  std::fputs(code.c_str(), assembler);
  EXPECT_EQ(pclose(assembler), 0) << code;
#endif
  return code;
}

TEST(Halves, VectorsAreMultipliedTwoAtATime) {
  const std::string source = with_halves() + R"(
    kernel void k(global half2* a, global half4* b, global half8* c, global half16* d) {
      a[0] = mad(a[1], a[2], a[3]);
      b[0] = fma(b[1], b[2], b[3]);
      c[0] = c[1] * c[2] + c[3];
      d[0] = mad(d[1], d[2], d[3]);
    })";
  const std::string code = assembled(source);
  int packed = 0;
  for (std::size_t at = 0; (at = code.find("fma.rn.f16x2", at + 1)) != std::string::npos;) ++packed;
  EXPECT_EQ(packed, 1 + 2 + 4 + 8);
  EXPECT_THAT(code, Not(HasSubstr("f32")));
  EXPECT_THAT(assembled(source, "", "sm_50"), Not(HasSubstr("f16x2")));
}

TEST(Halves, ConvertAlikeWithAndWithoutTheProcessorsHelp) {
  const std::string source = with_halves() + R"(
    kernel void k(global uint* out) {
      const ushort i = get_global_id(0);
      const float wide = as_half(i), between = as_float(as_uint(wide) + 0x1000);
      vstore3((uint3)(as_uint(wide), as_ushort((half)between), as_ushort((half)(wide * 0.37f))), i, out);
      if (isnan(between)) vstore3((uint3)(isnan(wide), isnan((half)between), 0), i, out);
    })";
  std::vector<std::uint32_t> plain(std::size_t{3} << 16);
  std::vector<std::uint32_t> native = plain;
  HostKernel(Job{.target = "host-x86_64", .source = source})(line(65536), plain);
  HostKernel(Job{.source = source})(line(65536), native);
  EXPECT_EQ(plain, native);
  EXPECT_THAT(std::span(plain).subspan(std::size_t{3} * 0x3c01, 2), ElementsAre(0x3f802000, 0x3c02));
}

TEST(Warps, AShuffleWaitsForAllLanesOnlyWhereAllMustCome) {
  const auto shuffling = [](const std::string& control) {
    return assembled("kernel void k(global int* v, int n) { int x = v[get_global_id(0)];" + control +
                     " x += sub_group_shuffle_xor(x, 1); v[get_global_id(0)] = x; }");
  };
  for (const char* together : {"while (x % 2 != 0) x /= 3;", "for (int i = get_group_id(0); i < n; ++i)",
                               "for (int i = get_sub_group_id(); i < n; ++i)", "if (sub_group_any(x))",
                               "while (sub_group_reduce_add(x) < n)", "if (sub_group_broadcast(x, n))"}) {
    EXPECT_THAT(shuffling(together), testing::AllOf(HasSubstr("shfl.sync"), Not(HasSubstr("activemask")))) << together;
  }
  for (const char* apart : {"if (get_sub_group_local_id() < 4)", "for (int i = 0; i < x; ++i)",
                            "int i = 0; while (v[i] < x) ++i; if (i == n)", "if (sub_group_scan_inclusive_add(x))"}) {
    EXPECT_THAT(shuffling(apart), HasSubstr("activemask")) << apart;
  }
}

TEST(Warps, ABallotSortsLanesByRoundOnlyInABranchThatLeavesItsLoop) {
  const auto voting = [](const std::string& next, const char* target) {
    return assembled(
        "uint vote(void) { return sub_group_ballot(1).x; }"
        "kernel void k(global uint* v, uint n) { for (uint i = 0; i < n; ++i) {"
        "  if (v[i] == get_local_id(0)) { v[i] = vote(); " +
            next + " } } }",
        "", target);
  };
  for (const char* target : {"sm_50", "sm_90"}) {
    EXPECT_THAT(voting("break;", target), HasSubstr("shfl.sync"));
    EXPECT_THAT(voting("continue;", target), Not(HasSubstr("shfl.sync")));
  }
}

TEST(Warps, GroupFunctionsAssembleForOldAndNewGpus) {
  const std::string source = with_halves() + R"(
    kernel void k(global half* h, global long* l, global char3* c) {
      *h = work_group_reduce_min(*h) + sub_group_non_uniform_all_equal(*h) + work_group_any(*l);
      sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
      *l = work_group_scan_exclusive_max(*l) + sub_group_ballot_find_msb(sub_group_ballot(*l)) + !to_local(l);
      *c = sub_group_broadcast(*c, 1);
    })";
  for (const char* target : {"sm_50", "sm_70", "sm_90"}) {
    EXPECT_THAT(assembled(source, "-cl-std=CL3.0", target), Not(HasSubstr("call"))) << target;
  }
  EXPECT_EQ(build({.target = "sm_90", .options = "-cl-std=CL3.0", .source = source}).kernels[0].local_bytes, 256U);
}

TEST(GenericPointers, CostNothingWhereTheirAddressSpaceShows) {
  EXPECT_THAT(assembled(R"(
    void count(atomic_int* p, const float* x) { atomic_fetch_add_explicit(p, vload2(0, x).y, memory_order_relaxed); }
    kernel void k(global atomic_int* g, local atomic_int* l, global float* x, local float* y) {
      count(g, y + get_local_id(0));
      count(l, x);
    })",
                        "-cl-std=CL3.0"),
              Not(HasSubstr("cvta")));
}

TEST(LocalPointers, AreNullInInitialisersToo) {
  const auto stored = [](const std::string& body) {
    return assembled(
        "typedef struct { local float* p; float w[4]; } S; local int* global last;"
        "kernel void k(global int* out, int i) { " +
            body + " }",
        "-cl-std=CL3.0");
  };
  for (const char* body :
       {"S s = {NULL, {1, 2, 3, 4}}; out[1] = s.w[i]; out[0] = s.p == NULL ? 77 : 55;",
        "local int* t[4] = {0, 0, 0, 0}; out[0] = t[1] || t[3] ? 55 : 77;", "out[0] = last == NULL ? 77 : 55;"}) {
    EXPECT_THAT(stored(body), testing::AllOf(HasSubstr(" 77;"), Not(HasSubstr(" 55")))) << body;
  }
  EXPECT_THAT(stored("local int a[8]; local int* t[4] = {NULL}; t[i & 3] = a; out[0] = !t[i / 4 & 3];"),
              HasSubstr("-1"));
}

TEST(Extensions, MayBeEnabledWhereWarningsAreErrors) {
  EXPECT_THAT(assembled(R"(
    #pragma OPENCL EXTENSION cl_khr_subgroups : enable
    #define SHUFFLES _Pragma("OPENCL EXTENSION cl_khr_subgroup_shuffle : enable")
    SHUFFLES
    kernel void k(global int* v) { *v = sub_group_shuffle(v[get_local_id(0)], 1); })",
                        "-Werror"),
              HasSubstr("shfl"));
}

TEST(Extensions, ThatTheDeviceLacksAreRefusedWhereWarningsAreErrors) {
  EXPECT_THAT(refusal({.options = "-Werror", .source = R"(
    #pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
    #pragma OPENCL EXTENSION cl_khr_subgroup_rotate : enable
    kernel void k() {})"}),
              testing::AllOf(HasSubstr("cl_khr_subgroup_rotate"), Not(HasSubstr("cl_khr_subgroup_shuffle"))));
}

TEST(Extensions, CanBeTurnedOffForAProgramThatUsesTheirNames) {
  EXPECT_THAT(assembled(R"(
    typedef ushort2 half2;
    uint sub_group_ballot(int vote) { return vote + 77; }
    kernel void k(global half2* v) { v->x = sub_group_ballot(0); })",
                        "-Ucl_khr_fp16 -Ucl_khr_subgroup_ballot"),
              HasSubstr(" 77;"));
}

TEST(PartialGroups, CostNothingInAKernelBuiltForUniformOnes) {
  const std::string source = "kernel void k(global int* v) { v[get_global_id(0)] = get_local_size(1); }";
  EXPECT_EQ(assembled(source, "-cl-std=CL3.0 -cl-uniform-work-group-size"), assembled(source));
  EXPECT_THAT(assembled(source, "", "sm_80"), Not(HasSubstr("bra")));
  EXPECT_THAT(assembled(source, "-cl-std=CL3.0", "sm_80"),
              testing::ContainsRegex("bra.*ret;.*st.global|bra.*st.global.*ret;.*ret;"));
}

}  // namespace
}  // namespace clq::test
