// What the code for a GPU must look like. Where the CUDA Toolkit is installed, ptxas must accept it too.

#include <cstdio>
#include <regex>

#include "harness.hpp"

namespace clq::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;

binary::Program build_for_gpu(const std::string& source, const std::string& options = "") {
  binary::Program program = build({.target = "sm_80", .options = options, .source = source});
#ifdef PTXAS
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant.
  FILE* assembler = popen("'" PTXAS "' -arch=sm_80 -o /dev/null -", "w");
  std::fputs(program.code.c_str(), assembler);
  EXPECT_EQ(pclose(assembler), 0) << program.code;
#endif
  return program;
}

std::string ptx(const std::string& source, const std::string& options = "") {
  return build_for_gpu(source, options).code;
}

TEST(Ptx, ParametersLieWhereTheProgramSays) {
  const binary::Program program = build_for_gpu(R"(
    typedef struct { char c[3]; } Odd;
    typedef struct { long16 v; } Wide;
    kernel void k(char a, Odd b, short c, char3 d, local int* e, global float* f, char g, float3 h, char i, Wide j,
                  char2 k, double16 l, constant int* m, uchar n, double o, char p) {
      *f = a + b.c[p] + c + d.z + *e + g + h.z + i + j.v.s9 + k.y + l.sa + *m + n + o;
    })");
  std::vector<std::uint32_t> offsets;
  std::uint32_t end = 0;
  const std::regex parameter(R"(\.param (?:\.align (\d+) \.b8 \w+\[(\d+)\]|\.[ubf](\d+)))");
  for (std::sregex_iterator at(program.code.begin(), program.code.end(), parameter), last; at != last; ++at) {
    const std::smatch& match = *at;
    const std::uint32_t size = match[3].matched ? std::stoul(match[3]) / 8 : std::stoul(match[2]);
    const std::uint32_t alignment = match[3].matched ? size : std::stoul(match[1]);
    EXPECT_LE(alignment, 16U);
    offsets.push_back((end + alignment - 1) / alignment * alignment);
    end = offsets.back() + size;
  }
  std::vector<std::uint32_t> recorded{0};
  for (const binary::Argument& argument : program.kernels.at(0).arguments) recorded.push_back(argument.offset);
  EXPECT_EQ(offsets, recorded);
  EXPECT_EQ(end, program.kernels[0].block_size);
  EXPECT_THAT(program.code, Not(HasSubstr(".ptr .shared")));
}

TEST(Ptx, ASimpleKernelIsFusedCachedAndUnbounded) {
  EXPECT_THAT(ptx(R"(
    kernel void k(global float4* restrict y, global const float4* restrict x, float a) {
      const float4 product = a * x[get_global_id(0)];
      y[get_global_id(0)] += product;
    })"),
              AllOf(HasSubstr(".entry k("), HasSubstr("fma.rn.f32"), ContainsRegex("ld.global.nc.v[24]"),
                    Not(HasSubstr(".local")), Not(HasSubstr("call")), Not(HasSubstr("ntid "))));
}

TEST(Ptx, FromSm90OnAKernelWaitsForItsPredecessorBeforeItsFirstLoad) {
  const std::string source = "kernel void k(global int* restrict y, constant int* x) { *y = *x; }";
  EXPECT_THAT(ptx(source), Not(HasSubstr("griddepcontrol")));
  EXPECT_THAT(build({.target = "sm_90", .source = source}).code, ContainsRegex("griddepcontrol.wait.*bra.*ld.global"));
}

TEST(Ptx, ContractionCanBeTurnedOff) {
  EXPECT_THAT(ptx("#pragma OPENCL FP_CONTRACT OFF\nkernel void k(global float* x) { x[0] = x[1] * x[2] + x[3]; }"),
              AllOf(HasSubstr("mul.rn.f32"), HasSubstr("add.rn.f32")));
}

TEST(Ptx, AKernelReadsATableFromConstantMemoryOnlyIfItsWorkItemsAgreeOnTheAddress) {
  const std::string code = ptx(R"(
    constant int table[] = {1, 5, 2, 7};
    kernel void together(global int* out, int i) { out[get_local_id(0)] = table[i]; }
    kernel void apart(global int* out, constant int* buffer) { *out = table[buffer[get_local_id(0)]]; })");
  const std::size_t apart = code.find(".entry apart");
  EXPECT_THAT(code.substr(0, apart), AllOf(HasSubstr("ld.const"), Not(HasSubstr("ld.global"))));
  EXPECT_THAT(code.substr(apart), AllOf(ContainsRegex("ld.global.nc.*ld.global.nc"), Not(HasSubstr("ld.const"))));
  EXPECT_THAT(code, Not(HasSubstr("cvta")));
}

TEST(Ptx, TablesBeyondTheSizeOfConstantMemoryAreGlobal) {
  EXPECT_THAT(ptx(R"(
    constant int first[10000] = {1, 5}, second[10000] = {2, 7};
    kernel void k(global int* out, int i) { *out = first[i] + second[i]; })"),
              AllOf(ContainsRegex("\\.const [^\n]*first"), ContainsRegex("\\.global [^\n]*second")));
}

TEST(Ptx, AConstantPointerMayHoldATableOrABuffer) {
  EXPECT_THAT(ptx(R"(
    typedef struct { constant int* values; int count; } List;
    constant int small[] = {1, 5, 2, 7}, large[20000] = {3};
    constant List lists[] = {{small, 4}, {large, 20000}};
    kernel void k(global int* out, constant int* buffer, int i) {
      const List list = lists[i];
      *out = (i > 1 ? buffer : list.values)[list.count - i];
    })"),
              AllOf(ContainsRegex("\\.global [^\n]*small"), ContainsRegex("\\.global [^\n]*large"),
                    ContainsRegex("ld\\.[ub]32")));
}

TEST(Ptx, OnlyAGlobalFenceReachesOtherGroups) {
  const std::string source =
      "kernel void k(global int* p) { p[0] = 1; mem_fence(FLAGS); atomic_cmpxchg(p + 1, 0, 1); }";
  EXPECT_THAT(ptx(source, "-DFLAGS=CLK_GLOBAL_MEM_FENCE"), AllOf(HasSubstr("membar.gl"), Not(HasSubstr(".sys"))));
  EXPECT_THAT(ptx(source, "-DFLAGS=CLK_LOCAL_MEM_FENCE"), AllOf(HasSubstr("membar.cta"), Not(HasSubstr("membar.gl"))));
}

TEST(Ptx, ARestrictBufferIsReadAgainAfterABarrier) {
  const std::string code = ptx(R"(
    kernel void k(global int* restrict p) {
      const int before = p[0];
      barrier(CLK_GLOBAL_MEM_FENCE);
      p[get_local_id(0)] = p[0] - before;
    })");
  EXPECT_THAT(code, ContainsRegex("ld.global.*bar.*ld.global"));
}

TEST(Ptx, OptionsChooseInstructions) {
  const std::string source = "kernel void k(global float* x) { x[0] = x[1] / sqrt(x[2]); }";
  EXPECT_THAT(ptx(source), AllOf(HasSubstr("rcp.approx"), HasSubstr("sqrt.approx.f32")));
  EXPECT_THAT(ptx("kernel void k(global float* x) { *x /= 3; }"), HasSubstr("div.full.f32"));
  EXPECT_THAT(ptx(source, "-cl-fp32-correctly-rounded-divide-sqrt"),
              AllOf(HasSubstr("div.rn.f32"), HasSubstr("sqrt.rn.f32")));
  EXPECT_THAT(ptx(source, "-cl-denorms-are-zero"), HasSubstr("div.full.ftz.f32"));
  EXPECT_THAT(ptx(source, "-cl-fast-relaxed-math"), AllOf(Not(HasSubstr("div.full")), Not(HasSubstr("div.rn"))));
  EXPECT_THAT(ptx(source, "-cl-nv-maxrregcount=32"), HasSubstr(".maxnreg 32"));
  EXPECT_THAT(ptx("kernel __attribute__((reqd_work_group_size(8, 4, 2))) void k() {}"), HasSubstr(".reqntid 8, 4, 2"));
}

TEST(Ptx, HalvesAreNeverFlushed) {
  const auto flushing = [](const std::string& statement) {
    return ptx("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global half* x, global float* y) {" +
                   statement + ";}",
               "-cl-denorms-are-zero");
  };
  for (const char* statement : {"x[0] = x[1] < x[2] ? x[3] + x[4] : -x[5]", "x[0] = modf(x[1], x + 2)",
                                "vstore_half(copysign(y[0], y[1]), 0, x)"}) {
    EXPECT_THAT(flushing(statement), AllOf(HasSubstr(".f16"), Not(HasSubstr("ftz.f16")))) << statement;
  }
  EXPECT_THAT(flushing("y[0] = y[1] + y[2]"), HasSubstr("add.ftz.f32"));
}

TEST(Ptx, AProgramThatKeepsSubnormalHalvesIsNotOptimisedForFlushing) {
  const std::string source = R"(
    kernel void k(global float* x, global half* y) {
      vstore_half(fabs(x[0]) < FLT_MIN ? 0 : pow(x[0], x[1]), 0, y);
    })";
  EXPECT_EQ(ptx(source, "-cl-denorms-are-zero"), ptx(source));
}

TEST(Ptx, AChainOfMad24NeedsNoAdditions) {
  EXPECT_THAT(ptx(R"(
    kernel void k(global int* out, int x, int y) {
      for (int i = 0; i < 4; ++i) x = mad24(y, x, y), y = mad24(x, y, x);
      *out = y;
    })"),
              AllOf(HasSubstr("mad.lo."), Not(HasSubstr("add.s32"))));
}

TEST(Ptx, AnImpossibleGroupSizeIsLeftToTheLaunch) {
  EXPECT_THAT(ptx("kernel __attribute__((reqd_work_group_size(64, 64, 1))) void k() {}"), Not(HasSubstr("reqntid")));
}

TEST(Ptx, APrivateArrayInAShortLoopStaysInRegisters) {
  EXPECT_THAT(ptx(R"(
    kernel void k(global float* data, int n) {
      float sums[8][8] = {0};
      for (int step = 0; step < n; ++step)
        for (int i = 0; i < 8; ++i)
          for (int j = 0; j < 8; ++j) sums[i][j] += data[step * 16 + i] * data[step * 16 + 8 + j];
      for (int i = 0; i < 64; ++i) data[i] = sums[i / 8][i % 8];
    })"),
              Not(HasSubstr(".local")));
}

TEST(Ptx, AStructureThatIsOnlyReadIsNotCopied) {
  EXPECT_THAT(ptx(R"(
    typedef struct { float weights[64]; int count; } Filter;
    kernel void k(global float* out, Filter filter) { *out = filter.weights[get_local_id(0)]; })"),
              Not(HasSubstr(".local")));
}

TEST(Ptx, LongCopiesAndFillsMoveWholeWords) {
  EXPECT_THAT(ptx(R"(
    typedef struct { float values[65]; } Row;
    kernel void k(global Row* rows, Row row, int i) {
      Row zeros = {0};
      zeros.values[i] = row.values[i]++;
      rows[0] = zeros, rows[1] = row;
    })"),
              AllOf(ContainsRegex("st.global.[buf]32[^;]*\\+256\\]"), Not(ContainsRegex("(ld|st)[.a-z]*\\.[bu]8"))));
}

TEST(Ptx, InlinePtxAndReservedNamesAssemble) {
  const binary::Program program = build_for_gpu(R"(
    kernel void WARP_SZ(global uint* out) { uint lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane)); *out = lane; }
    kernel void größe() {})");
  EXPECT_THAT(program.code, HasSubstr("%laneid"));
  for (const binary::Kernel& kernel : program.kernels) EXPECT_THAT(program.code, HasSubstr(kernel.symbol + '('));
}

TEST(Ptx, EveryFamilyOfBuiltInsAssembles) {
  const std::string source = R"(
    #define MATH(x, n) (sin(x) + pow(x, x) + tanpi(x) + rootn(x, n) + remquo(x, x + 1, &n) + lgamma_r(x, &n) + \
                        frexp(x, &n) + atan2pi(x, x + 1) + cbrt(x) + length(x) + smoothstep(0, 2, x))
    kernel void k(global float2* f, global double* d, global half* h, global long* l, local float2* shared) {
      int2 n = *l;
      int m = *l;
      event_t copy = async_work_group_copy(shared, f, 9, 0);
      wait_group_events(1, &copy);
      *f = MATH(shared[1], n) + native_tan(*f) + half_exp(*f) + vloada_half2(1, h) + convert_float2_rtp(n);
      *d = MATH(*d, m);
      vstore_half2(*f, 0, h);
      vstore_half_rtn(*d, 7, h);
      printf("%v2hlf %s %ld", *f, m ? "a" : "b", atom_max(l, mad_sat(*l, l[1], convert_long_sat(*d))));
    })";
  EXPECT_THAT(ptx(source), Not(HasSubstr(".extern .func")));
  EXPECT_THAT(ptx(source, "-cl-opt-disable"), Not(HasSubstr(".extern .func")));
}

TEST(Ptx, ImagesAreReadThroughTexturesAndWrittenThroughSurfaces) {
  EXPECT_THAT(ptx(R"(
    kernel void k(read_only image3d_t a, read_only image1d_array_t b, write_only image2d_t c, sampler_t s, float4 p) {
      write_imagef(c, read_imagei(a, s, p).xy, read_imagef(b, s, p.xy));
    })"),
              AllOf(HasSubstr("tex.3d.v4.u32"), HasSubstr("tex.a2d.v4.f32"), HasSubstr("sust.b.2d.")));
}

TEST(Ptx, HalvesMoveInEveryAddressSpace) {
  EXPECT_THAT(ptx(R"(
    kernel void k(constant half* in, global half* out) {
      ushort own[8];
      vstorea_half4(vload_half4(1, in + 1), 1, (half*)own);
      vstorea_half8(vloada_half8(1, in) + vload_half(get_local_id(0), (half*)own), 0, out);
    })"),
              AllOf(HasSubstr("cvt.rn.f16"), ContainsRegex("ld.global.nc.v[24]"), ContainsRegex("st.global.v[24]")));
}

TEST(Ptx, TheVersionIsTheOldestThatHasTheTarget) {
  const auto header = [](const char* target) { return build({.target = target}).code; };
  EXPECT_THAT(header("sm_90"), HasSubstr(".version 7.8\n.target sm_90\n"));
  EXPECT_THAT(header("sm_75"), HasSubstr(".version 6.3\n.target sm_75\n"));
  EXPECT_THAT(header("sm_990"), ContainsRegex("target sm_(90|1..)\n"));
  EXPECT_THAT(refusal({.target = "sm_35"}), HasSubstr("too old"));
}

}  // namespace
}  // namespace clq::test
