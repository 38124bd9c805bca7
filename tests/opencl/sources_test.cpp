// Source files and program binaries as people keep them on disk.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "fixture.hpp"

namespace opencl_test {
namespace {

constexpr const char* stores_value = "kernel void k(global uint* out) { *out = VALUE; }";
constexpr const char* byte_order_mark = "\xEF\xBB\xBF";

class Sources : public OpenCl {
 protected:
  ~Sources() override { std::filesystem::remove_all(folder); }

  void save(const std::filesystem::path& name, const std::string& content) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << content;
  }

  cl_uint result_of(cl_kernel function) {
    cl_mem out = buffer(4);
    set_arguments(function, out);
    launch(ordered, function, {1});
    return contents<cl_uint>(out)[0];
  }

  cl_uint result_of(const std::string& code, const std::string& options = "") {
    return result_of(kernel(code.c_str(), options.c_str()));
  }

  const std::filesystem::path folder = testing::TempDir() + "clq sources \xC3\xA9 " + std::to_string(getpid());
};

TEST_F(Sources, MayBeFilesJoinedTogetherEachWithItsByteOrderMark) {
  const std::string first = byte_order_mark + std::string("#define VALUE (GIVEN + 4)\r\n");
  EXPECT_EQ(result_of("#define GIVEN 3\n" + first + byte_order_mark + stores_value, "-Werror"), 7U);
}

TEST_F(Sources, MayIncludeFilesWithAnyLineEndsAndEncodingOfComments) {
  save("windows.h", byte_order_mark + std::string("#pragma once\r\n#define A 1 + \\\r\n 1\r\n#include \"sub/mac.h\""));
  save("sub/mac.h", "// caf\xE9\r#define B 2\r#include \"../latin.h\"\r");
  save("latin.h", "/* \xA9 \xFF */ #define VALUE A + B + 3 // na\xEFve");
  EXPECT_EQ(result_of(std::string("#include <windows.h>\n") + stores_value, "-Werror -I\"" + folder.string() + '"'),
            7U);
}

TEST_F(Sources, FindIncludeFoldersInEverySpellingAndQuoting) {
  save("value.h", "#define VALUE 7\n");
  std::string escaped;
  for (const char letter : folder.string()) escaped += letter == ' ' ? std::string("\\ ") : std::string(1, letter);
  const std::string path = folder.string();
  for (const std::string& options : {"-I '" + path + "'", "-I'" + path + "/'", "\"-I" + path + '"', "-I" + escaped,
                                     "-I missing\t-I\n" + escaped + "\r\n"}) {
    EXPECT_EQ(result_of(std::string("#include \"value.h\"\n") + stores_value, options), 7U) << options;
  }
}

TEST_F(Sources, ForVersionTwoFailOnlyOnAMissingFeatureThatTheyUse) {
  const std::string code = R"(
    void add(uint* to, uint x) { *to += x; }
    kernel void k(global uint* out) { add(out, get_global_linear_id() + VALUE); })";
  EXPECT_EQ(result_of(code, "-cl-std=CL2.0 -DVALUE=7"), 7U);
  cl_program program = source(("#define VALUE is_valid_event(CLK_NULL_EVENT)\n" + code).c_str());
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-cl-std=CL2.0", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  const std::string log = text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  EXPECT_NE(log.find("is_valid_event"), std::string::npos) << log;
}

TEST_F(Sources, ABinarySavedByOneProcessRunsInAnother) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which inherits the environment alone.
  setenv("CLQ_TEST_BINARY", (folder / "k.bin").c_str(), 0);
  const auto save_binary = [&] {
    auto* program = info<cl_program>(clGetKernelInfo, kernel(stores_value, "-DVALUE=7"), CL_KERNEL_PROGRAM);
    std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
    char* place = binary.data();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
    save(std::getenv("CLQ_TEST_BINARY"), binary);
    std::exit(0);
  };
  EXPECT_EXIT(save_binary(), testing::ExitedWithCode(0), "");
  unsetenv("CLQ_TEST_BINARY");

  std::ifstream file(folder / "k.bin", std::ios::binary);
  const Bytes binary(std::istreambuf_iterator<char>(file), {});
  const unsigned char* data = binary.data();
  const size_t size = binary.size();
  cl_program program = make(clCreateProgramWithBinary, context, 1, &device, &size, &data, nullptr);
  ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(result_of(make(clCreateKernel, program, "k")), 7U);
}

}  // namespace
}  // namespace opencl_test
