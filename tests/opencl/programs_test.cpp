// Building programs, and passing arguments and ranges to their kernels.

#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include <unistd.h>

#include "fixture.hpp"

namespace opencl_test {
namespace {

constexpr const char* store_value = "kernel void k(global uint* out) { *out = VALUE; }";

class Programs : public OpenCl {
 protected:
  /// What a kernel stores through its only argument.
  cl_uint result_of(cl_kernel function) {
    cl_mem out = buffer(4);
    set_arguments(function, out);
    enqueue({}, clEnqueueTask, ordered, function);
    return contents<cl_uint>(out)[0];
  }

  std::string log_of(cl_program program) { return text(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG); }

  Bytes binary_of(cl_kernel function) {
    auto* program = info<cl_program>(clGetKernelInfo, function, CL_KERNEL_PROGRAM);
    Bytes binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    unsigned char* place = binary.data();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
    return binary;
  }
};

using Kernels = Programs;

TEST_F(Programs, TakeTheOptionsThatRealProgramsPass) {
  for (const char* options : {"-DVALUE=7", "-D VALUE=7", "-D \"VALUE=3 + 4\"", "-DVALUE=\"(3 + 4)\"",
                              "-cl-std=CL1.1 -DVALUE=7", "  -DVALUE=7 -cl-std=CL2.0 -cl-mad-enable -w ",
                              "-cl-nv-verbose -cl-nv-maxrregcount=64 -cl-fast-relaxed-math -DVALUE=7"}) {
    EXPECT_EQ(result_of(kernel(store_value, options)), 7U) << options;
  }
  EXPECT_EQ(clBuildProgram(source(store_value), 0, nullptr, "-no-such-option", nullptr, nullptr),
            CL_INVALID_BUILD_OPTIONS);
}

TEST_F(Programs, NoticeThatAnIncludedFileChanged) {
  const std::string folder = testing::TempDir() + "clq include " + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  const std::string code = std::string("#include \"value.h\"\n") + store_value;
  cl_uint value = 0;
  for (const char* option : {"-I\"", "-I \"", "-I \""}) {
    std::ofstream(folder + "/value.h") << "#define VALUE " << ++value << '\n';
    EXPECT_EQ(result_of(kernel(code.c_str(), (option + folder + '"').c_str())), value);
  }
  std::filesystem::remove_all(folder);
}

TEST_F(Programs, ReadSourceAsPeopleSaveItInSeveralStrings) {
  const char* parts[] = {"\xEF\xBB\xBF// caf\xE9\r\n#define VALUE 3 + \\\r\n 4\r\nkernel void k(glo<cut>",
                         "bal uint* out) {\r\n", "  *out = VALUE; } // no line end"};
  const size_t lengths[] = {std::strlen(parts[0]) - std::strlen("<cut>"), 0, std::strlen(parts[2]) + 1};
  cl_program program = make(clCreateProgramWithSource, context, 3, parts, lengths);
  ok(clBuildProgram(program, 0, nullptr, "-Werror", nullptr, nullptr));
  EXPECT_EQ(result_of(make(clCreateKernel, program, "k")), 7U);
  EXPECT_EQ(text(clGetProgramInfo, program, CL_PROGRAM_SOURCE),
            std::string(parts[0], lengths[0]) + parts[1] + parts[2]);
}

TEST_F(Programs, CallBackWithTheOutcomeOfEachBuildCompilationAndLink) {
  struct Seen {
    cl_device_id device;
    std::vector<cl_build_status> statuses;
  } seen{device, {}};
  const auto note = [](cl_program program, void* data) {
    auto& [on, statuses] = *static_cast<Seen*>(data);
    statuses.push_back(info<cl_build_status>(clGetProgramBuildInfo, program, on, CL_PROGRAM_BUILD_STATUS));
  };
  cl_program program = source(store_value);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", note, &seen), CL_BUILD_PROGRAM_FAILURE);
  ok(clCompileProgram(program, 0, nullptr, "-DVALUE=7", 0, nullptr, nullptr, note, &seen));
  cl_program linked = make(clLinkProgram, context, 0, nullptr, "", 1, &program, +note, &seen);
  EXPECT_EQ(seen.statuses, (std::vector<cl_build_status>{CL_BUILD_ERROR, CL_BUILD_SUCCESS, CL_BUILD_SUCCESS}));
  EXPECT_EQ(result_of(make(clCreateKernel, linked, "k")), 7U);
}

TEST_F(Programs, BuildInParallelEachWithItsOwnLogOfLineAndColumn) {
  std::vector<std::jthread> threads;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    cl_program program = source(("kernel void k(global int* v) {\n  *v = " + name + ";\n}").c_str());
    threads.emplace_back([this, program, name] {
      EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
      EXPECT_EQ(info<cl_build_status>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
      EXPECT_NE(log_of(program).find(":2:8"), std::string::npos) << log_of(program);
      EXPECT_NE(log_of(program).find(name), std::string::npos) << log_of(program);
      EXPECT_EQ(refusal(clCreateKernel, program, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
    });
  }
}

TEST_F(Programs, RunFromAStoredBinaryAndRefuseADamagedOne) {
  Bytes binary = binary_of(kernel(store_value, "-DVALUE=7"));
  const unsigned char* data = binary.data();
  const size_t size = binary.size();
  cl_int status = CL_INVALID_VALUE;
  cl_program program = make(clCreateProgramWithBinary, context, 1, &device, &size, &data, &status);
  EXPECT_EQ(status, CL_SUCCESS);
  ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(result_of(make(clCreateKernel, program, "k")), 7U);
  cl_program unbuilt = make(clCreateProgramWithBinary, context, 1, &device, &size, &data, nullptr);
  EXPECT_EQ(result_of(make(clCreateKernel, unbuilt, "k")), 7U);

  const size_t half = size / 2;
  EXPECT_EQ(refusal(clCreateProgramWithBinary, context, 1, &device, &half, &data, nullptr), CL_INVALID_BINARY);
  binary[half] ^= 1;
  EXPECT_EQ(refusal(clCreateProgramWithBinary, context, 1, &device, &size, &data, &status), CL_INVALID_BINARY);
  EXPECT_EQ(status, CL_INVALID_BINARY);
}

TEST_F(Programs, CompileWithHeadersAndLinkThroughALibrary) {
  cl_program header = source("uint twice(uint x);");
  const char* header_name = "lib/twice.h";
  cl_program user = source("#include \"lib/twice.h\"\nkernel void k(global uint* out) { *out = twice(21); }");
  cl_program helper = source("uint twice(uint x) { return 2 * x; }");
  ok(clCompileProgram(user, 0, nullptr, nullptr, 1, &header, &header_name, nullptr, nullptr));
  ok(clCompileProgram(helper, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
  const cl_program parts[] = {
      user, make(clLinkProgram, context, 0, nullptr, "-create-library", 1, &helper, nullptr, nullptr)};
  EXPECT_EQ(info<cl_program_binary_type>(clGetProgramBuildInfo, parts[1], device, CL_PROGRAM_BINARY_TYPE),
            cl_program_binary_type{CL_PROGRAM_BINARY_TYPE_LIBRARY});
  cl_program linked = make(clLinkProgram, context, 0, nullptr, nullptr, 2, parts, nullptr, nullptr);
  EXPECT_EQ(result_of(make(clCreateKernel, linked, "k")), 42U);

  cl_int status = CL_SUCCESS;
  cl_program unresolved = clLinkProgram(context, 0, nullptr, nullptr, 1, &user, nullptr, nullptr, &status);
  if (unresolved != nullptr) keep(unresolved);
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
}

TEST_F(Kernels, DescribeThemselvesAndKeepTheirRequiredGroupSize) {
  cl_kernel function =
      kernel("__attribute__((reqd_work_group_size(4, 2, 1))) kernel void k(global const float* in, int n) {}",
             "-cl-kernel-arg-info");
  EXPECT_EQ(text(clGetKernelInfo, function, CL_KERNEL_FUNCTION_NAME), "k");
  EXPECT_EQ(info<cl_uint>(clGetKernelInfo, function, CL_KERNEL_NUM_ARGS), 2U);
  EXPECT_EQ(text(clGetKernelArgInfo, function, 0, CL_KERNEL_ARG_TYPE_NAME), "float*");
  EXPECT_EQ(text(clGetKernelArgInfo, function, 1, CL_KERNEL_ARG_NAME), "n");
  EXPECT_EQ(list<size_t>(clGetKernelWorkGroupInfo, function, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
            (Sizes{4, 2, 1}));
  auto* program = info<cl_program>(clGetKernelInfo, function, CL_KERNEL_PROGRAM);
  EXPECT_EQ(text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_INVALID_OPERATION);
  set_arguments(function, cl_mem{}, 0);
  const size_t sizes[] = {8, 8};
  EXPECT_EQ(clEnqueueNDRangeKernel(queue, function, 2, nullptr, sizes, sizes, 0, nullptr, nullptr),
            CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(Kernels, DescribeTheirArgumentsOnlyIfAskedTo) {
  size_t size = 0;
  EXPECT_EQ(clGetKernelArgInfo(kernel(store_value, "-DVALUE=7"), 0, CL_KERNEL_ARG_NAME, 0, nullptr, &size),
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

TEST_F(Kernels, ThatTakeASamplerRefuseAnythingElse) {
  cl_kernel function = kernel("typedef sampler_t Filter; kernel void k(Filter filter, int n) {}");
  cl_sampler sampler = nullptr;
  const cl_int number = 0;
  EXPECT_EQ(clSetKernelArg(function, 0, sizeof(cl_sampler), &sampler), CL_INVALID_SAMPLER);
  EXPECT_EQ(clSetKernelArg(function, 0, sizeof number, &number), CL_INVALID_ARG_SIZE);
  ok(clSetKernelArg(function, 1, sizeof number, &number));
  EXPECT_EQ(clEnqueueTask(queue, function, 0, nullptr, nullptr), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Kernels, TakeVectorsAndStructsByValueAndClonesKeepThem) {
  struct Padded {
    cl_char small;
    cl_int3 triple;
    cl_short last;
  };
  cl_kernel function = kernel(R"(
    typedef struct { char small; int3 triple; short last; } Padded;
    kernel void k(global uint* out, char a, uchar3 b, Padded c, long3 d, short e) {
      out[0] = a; out[1] = b.z; out[2] = c.small; out[3] = c.triple.z; out[4] = c.last; out[5] = d.z; out[6] = e;
    })");
  cl_mem out = buffer(28);
  set_arguments(function, out, cl_char{1}, cl_uchar3{{0, 0, 2}}, Padded{3, {{0, 0, 4}}, 5}, cl_long3{{0, 0, 6}},
                cl_short{7});
  cl_kernel clone = make(clCloneKernel, function);
  set_arguments(function, out, cl_char{9});
  launch(ordered, clone, {1});
  EXPECT_EQ(contents<cl_uint>(out), (Words{1, 2, 3, 4, 5, 6, 7}));
}

TEST_F(Kernels, ShareAlignedLocalMemoryAcrossABarrier) {
  cl_kernel function = kernel(R"(
    kernel void k(global uint* out, local char* odd, local long16* wide) {
      const uint i = get_local_id(0);
      odd[i] = i;
      wide[i] = (long16)(10 * i);
      barrier(CLK_LOCAL_MEM_FENCE);
      volatile size_t address = (size_t)wide;
      out[get_global_id(0)] = odd[2 - i] + wide[2 - i].sf + address % 128 * 100;
    })");
  cl_mem out = buffer(24);
  set_arguments(function, out);
  ok(clSetKernelArg(function, 1, 3, nullptr));
  ok(clSetKernelArg(function, 2, 3 * sizeof(cl_long16), nullptr));
  const size_t global = 6;
  const size_t local = 3;
  enqueue({}, clEnqueueNDRangeKernel, ordered, function, 1, nullptr, &global, &local);
  EXPECT_EQ(contents<cl_uint>(out), (Words{22, 11, 0, 22, 11, 0}));
}

TEST_F(Kernels, RunEachItemOnceForPrimeSizesAndManyGroups) {
  cl_kernel function = kernel(R"(kernel void k(global uchar* seen) {
    ++seen[get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1) * get_global_id(2))];
  })");
  const size_t ones[] = {1, 1, 1};
  for (const Sizes& range : {Sizes{100'003, 1, 1}, Sizes{2, 70'001, 1}, Sizes{1, 2, 70'001}, Sizes{13, 17, 19}}) {
    const size_t items = range[0] * range[1] * range[2];
    cl_mem seen = buffer(items);
    set_arguments(function, seen);
    launch(ordered, function, range);
    enqueue({}, clEnqueueNDRangeKernel, ordered, function, 3, nullptr, range.data(), ones);
    ok(wait({launch(ordered, function, {0})}));
    EXPECT_TRUE(contents(seen) == Bytes(items, 2)) << testing::PrintToString(range);
  }
}

TEST_F(Kernels, OnAGpuHaveWhatProgramsExpectOfNvidia) {
  if (info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) != CL_DEVICE_TYPE_GPU) GTEST_SKIP() << "no GPU";
  constexpr cl_device_info warp_size_nv = 0x4003;
  EXPECT_EQ(text(clGetDeviceInfo, device, CL_DEVICE_VENDOR), "NVIDIA Corporation");
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID), 0x10DEU);
  EXPECT_NE(text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find("cl_nv_device_attribute_query"),
            std::string::npos);
  EXPECT_NE(text(clGetDeviceInfo, device, CL_DRIVER_VERSION).find(" clq "), std::string::npos);
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, warp_size_nv), 32U);
  EXPECT_EQ(
      result_of(kernel(R"(kernel void k(global uint* out) { uint x; asm("mov.u32 %0, 7;" : "=r"(x)); *out = x; })")),
      7U);
}

}  // namespace
}  // namespace opencl_test
