#include <filesystem>
#include <fstream>

#include "clq/binary/source_limit.hpp"
#include "harness.hpp"

namespace clq::test {
namespace {

namespace fs = std::filesystem;
using binary::ArgumentKind;
using testing::AllOf;

constexpr const char* empty_kernel = "kernel void k() {}";

TEST(Build, AnErrorHasItsLineAndColumn) {
  EXPECT_THAT(refusal({.source = "kernel void k() {\n  missing = 1;\n}"}), HasSubstr(":2:3: error: "));
}

TEST(Build, WarningsAreLoggedSilencedOrFatal) {
  const std::string source = "#warning careful\nkernel void k() {}";
  EXPECT_THAT(refusal({.source = source}, Verdict::built), HasSubstr("warning: careful"));
  EXPECT_EQ(refusal({.options = "-w", .source = source}, Verdict::built), "");
  EXPECT_THAT(refusal({.options = "-Werror", .source = source}), HasSubstr("error: careful"));
}

TEST(Build, NamesWhatCannotBeCompiled) {
  const std::pair<const char*, const char*> cases[] = {
      {"int absent(int); kernel void k(global int* p) { *p = absent(1); }", "'absent' is called but never defined"},
      {"extern constant int absent; kernel void k(global int* p) { *p = absent; }", "'absent' is used but never"},
      {"int f(int n) { return n ? f(n - 1) * n : 1; } kernel void k(global int* p) { *p = f(*p); }",
       "'f' is recursive"},
      {"typedef struct { char c[4000]; } Big; kernel void k(Big b) {}", "take 4000 bytes"},
      {"kernel void k(constant char* format) { printf(format, 1); }", "not a string constant"},
      {"kernel void k() { asm volatile(\"exit;\"); }", "inline PTX"},
  };
  for (const auto& [source, message] : cases) EXPECT_THAT(refusal({.source = source}), HasSubstr(message));
  EXPECT_THAT(refusal({.options = "-cl-std=CL2.0", .source = "kernel void k(read_write image2d_t picture) {}"}),
              HasSubstr("is read_write"));
  EXPECT_THAT(refusal({.target = "z80", .source = empty_kernel}), HasSubstr("unknown target 'z80'"));
}

TEST(Build, ReadsSourceAsPeopleSaveIt) {
  EXPECT_EQ(evaluate("TWO", "", "\xEF\xBB\xBF// caf\xE9\r\n#define TWO 1 + \\\r\n 1\r\n"), 2);
}

TEST(Build, AProgramMayHaveNoKernel) { EXPECT_TRUE(build({.source = ""}).kernels.empty()); }

TEST(Build, AnInlineFunctionNeedsNoOtherDefinitionAndMayShareALibraryName) {
  EXPECT_EQ(evaluate("sinf(3) + (long)sin(0.0f)", "", "inline int sinf(int x) { return 2 * x; }"), 6);
}

TEST(Build, AttributesThatKeepAFunctionApartAreIgnored) {
  EXPECT_EQ(evaluate("size()", "", "__attribute__((used, noinline, optnone)) int size() { return get_local_size(0); }"),
            1);
}

TEST(Build, DescribesKernelsAndTheirArguments) {
  const binary::Program program = build({.source = R"(
    typedef struct { char c; double d; } Pair;
    kernel __attribute__((reqd_work_group_size(8, 4, 1), vec_type_hint(uint4)))
    void k(global const float4* restrict in, char c, Pair pair, local long16* scratch, constant int* unused,
           global unsigned int* out, global volatile int* both) {
      local int own[10];
      own[get_local_id(0)] = in->x;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = own[c] + atomic_inc(both);
    })"});
  ASSERT_EQ(program.kernels.size(), 1U);
  const binary::Kernel& kernel = program.kernels[0];
  EXPECT_EQ(kernel.attributes, "reqd_work_group_size(8,4,1) vec_type_hint(uint4)");
  EXPECT_THAT(kernel.required_group_size, ElementsAre(8, 4, 1));
  EXPECT_EQ(kernel.local_bytes, 40U);
  EXPECT_EQ(kernel.block_size, 208U);
  EXPECT_FALSE(kernel.prints);
  const std::vector<binary::Argument> expected{
      {ArgumentKind::global, 144, 8, 16, "in", "float4*", true, true, false, true, false},
      {ArgumentKind::value, 152, 1, 1, "c", "char"},
      {ArgumentKind::value, 160, 16, 8, "pair", "Pair"},
      {ArgumentKind::local, 176, 4, 128, "scratch", "long16*"},
      {ArgumentKind::constant, 184, 8, 4, "unused", "int*", true, false, false, false, false},
      {ArgumentKind::global, 192, 8, 4, "out", "uint*", false, false, false, false, true},
      {ArgumentKind::global, 200, 8, 4, "both", "int*", false, false, true, true, true},
  };
  ASSERT_EQ(kernel.arguments.size(), expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(kernel.arguments[i] == expected[i]) << expected[i].name;
}

TEST(Options, DefinitionsTakeEverySpellingAndQuoting) {
  EXPECT_EQ(evaluate("A + B + C + D + E(2) + sizeof(F) + sizeof(G)",
                     "-DA -D B=10\t-D\"C=50 + 50\"\n-D D='500 * 2' -DE(x)=x*5000 -DF=\\\"ab\\\" -D 'G=\"a b\"' "),
            11111 + 3 + 4);
}

TEST(Options, AnEmptyValueDoesNotSwallowTheNextOption) {
  EXPECT_EQ(evaluate("A + B", "-I \"\" -DA=1 '' -DB=2 -I ''"), 3);
}

TEST(Options, ChooseTheLanguageVersion) {
  EXPECT_EQ(evaluate("__OPENCL_C_VERSION__ * 1000 + __OPENCL_VERSION__"), 120300);
  EXPECT_EQ(evaluate("__OPENCL_C_VERSION__", "-cl-std=CL1.1"), 110);
  EXPECT_EQ(evaluate("__OPENCL_C_VERSION__", "-cl-std=CL2.0"), 200);
  EXPECT_EQ(evaluate("__OPENCL_C_VERSION__ * __opencl_c_fp64 * __opencl_c_int64", "-cl-std=CL3.0"), 300);
}

TEST(Options, StandardOnesHaveTheirEffect) {
  EXPECT_EQ(evaluate("sizeof(1.0)", "-cl-single-precision-constant"), 4);
  EXPECT_EQ(evaluate("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math"), 1);
  EXPECT_EQ(evaluate("__FINITE_MATH_ONLY__",
                     "-cl-finite-math-only -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -g "
                     "-cl-denorms-are-zero -cl-kernel-arg-info -cl-strict-aliasing -cl-uniform-work-group-size "
                     "-cl-nv-verbose -cl-nv-opt-level=3 -cl-nv-arch sm_90"),
            1);
}

TEST(Options, BadOnesAreNamed) {
  for (const char* option : {"-bogus", "stray", "-D", "-cl-nv-maxrregcount", "-create-library"}) {
    EXPECT_THAT(refusal({.options = option, .source = empty_kernel}, Verdict::invalid_options), HasSubstr(option));
  }
  EXPECT_THAT(refusal({.options = "-cl-std=CL9", .source = empty_kernel}, Verdict::invalid_options), HasSubstr("CL9"));
  EXPECT_THAT(refusal({.action = Action::link, .options = "-DX"}, Verdict::invalid_options), HasSubstr("-DX"));
}

TEST(Language, OnlyWhatTheDeviceReportsIsDefined) {
  const std::string source = R"(
    #if !defined __IMAGE_SUPPORT__ || defined __opencl_c_read_write_images || defined __CUDA_ARCH__ || defined __opencl_c_pipes || \
        defined cl_khr_subgroup_rotate || (__OPENCL_C_VERSION__ < 200 && defined __opencl_c_generic_address_space)
    #error too much
    #elif !defined cl_khr_fp64 || !defined cl_khr_int64_extended_atomics || GPU != defined cl_nv_pragma_unroll || \
        !defined cl_khr_fp16 || !defined cl_khr_subgroups || (__OPENCL_C_VERSION__ == 300 && !defined __opencl_c_subgroups)
    #error too little
    #endif)";
  EXPECT_EQ(refusal({.options = "-DGPU=0", .source = source}, Verdict::built), "");
  EXPECT_EQ(refusal({.target = "sm_90", .options = "-DGPU -cl-std=CL3.0", .source = source}, Verdict::built), "");
}

TEST(Includes, ReportWhatWasReadAndWhatWasTriedInVain) {
  std::string name = testing::TempDir() + "clq includes XXXXXX";
  ASSERT_NE(mkdtemp(name.data()), nullptr);
  fs::create_directory(name + "/empty");
  std::ofstream(name + "/a.h") << "#define A 1";
  const Outcome outcome =
      run_compiler({.options = "-I '" + name + "/missing' -I\"" + name + "/empty\" -I \"" + name + '"',
                    .source = "#include \"a.h\"\nconstant int a = A;"});
  fs::remove_all(name);
  EXPECT_EQ(outcome.verdict, Verdict::built) << outcome.log;
  EXPECT_THAT(outcome.dependencies,
              testing::UnorderedElementsAre(binary::Dependency{name + "/missing", false, ""},
                                            binary::Dependency{name + "/empty/a.h", false, ""},
                                            binary::Dependency{name + "/a.h", true, "#define A 1"}));
}

std::string object(const std::string& source, const std::vector<binary::Header>& headers = {}) {
  const binary::Program program = build({.action = Action::compile, .source = source, .headers = headers});
  EXPECT_EQ(program.kind, binary::ProgramKind::object);
  return binary::encode(program);
}

TEST(Link, JoinsObjectsLibrariesAndEmbeddedHeaders) {
  const std::vector<binary::Header> headers{{"lib/a.h", "#include \"b.h\"\nint helper(void);"},
                                            {"lib/b.h", "inline int twice(int x) { return 2 * x; }"},
                                            {"lib/a.h", "#error the first of a name counts"}};
  const std::string helper = object(R"(#include <lib/a.h>
    static int own(void) { return 100; }
    int helper(void) { barrier(CLK_LOCAL_MEM_FENCE); return own() + twice(get_global_id(0)); })",
                                    headers);
  const std::string kernel = object(R"(#include "lib/a.h"
    static int own(void) { return 1; }
    kernel void k(global int* out) { out[get_global_id(0)] = helper() + twice(own()); })",
                                    headers);
  const binary::Program library =
      build({.action = Action::link, .options = "-create-library -enable-link-options", .inputs = {helper}});
  EXPECT_EQ(library.kind, binary::ProgramKind::library);

  for (const Action action : {Action::link, Action::build}) {
    std::vector<int> out(2);
    HostKernel(Job{.action = action, .inputs = {kernel, binary::encode(library)}})(line(1, 2), out);
    EXPECT_THAT(out, ElementsAre(102, 104));
  }
  EXPECT_THAT(refusal({.action = Action::link, .inputs = {kernel}}), HasSubstr("'helper' is called but never"));
  EXPECT_THAT(refusal({.action = Action::link, .inputs = {helper, helper}}),
              AllOf(HasSubstr("helper"), HasSubstr("multiply defined")));
  EXPECT_THAT(refusal({.action = Action::link, .target = "sm_90", .inputs = {helper}}), HasSubstr("not for sm_90"));
}

TEST(Link, NamesAFunctionThatObjectsDisagreeAbout) {
  const std::string caller = object("int f(float); kernel void k(global int* p) { *p = f(*p); }");
  EXPECT_THAT(refusal({.action = Action::link, .inputs = {caller, object("int f(int a, int b) { return a + b; }")}}),
              HasSubstr("'f' is declared with one type and defined with another"));
}

TEST(Link, TakesAnObjectThatWasCompiledForAnOlderDevice) {
  const auto linked = [](const char* older, const char* newer) {
    const char* source = "kernel void k(global float* v) { *v = sin(*v); }";
    const binary::Program input = build({.action = Action::compile, .target = older, .source = source});
    return build({.action = Action::link, .target = newer, .inputs = {binary::encode(input)}});
  };
  EXPECT_THAT(linked("sm_75", "sm_90").code, AllOf(HasSubstr(".target sm_90"), HasSubstr("griddepcontrol.wait")));
  EXPECT_EQ(linked("host-x86_64", "host-x86_64-v3").target, "host-x86_64-v3");
}

TEST(Build, SourceMayFillItsLimitAndNoMore) {
  Job job{.source = empty_kernel, .headers = {{"h", ""}}};
  job.headers[0].text.resize(binary::max_source_bytes - binary::source_bytes(job));
  EXPECT_EQ(build(job).kernels.size(), 1U);
  job.source += ' ';
  EXPECT_THAT(refusal(job), HasSubstr("exceeds the limit of 64 MiB"));
}

}  // namespace
}  // namespace clq::test
