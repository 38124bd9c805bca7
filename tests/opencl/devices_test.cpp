// Several devices in one context. These tests need three, as CLQ_DEVICE_COPIES=3 gives.

#include <array>

#include "fixture.hpp"

namespace opencl_test {
namespace {

class SeveralDevices : public OpenCl {
 protected:
  void SetUp() override {
    OpenCl::SetUp();
    cl_uint count = 0;
    ok(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count));
    if (count < devices.size()) GTEST_SKIP() << "there are not three devices";
    context = make(clCreateContext, nullptr, devices.size(), devices.data(), nullptr, nullptr);
    for (size_t i = 0; i < on.size(); ++i) {
      device = devices[i];
      ordered = on[i] = new_queue(0);
    }
  }

  cl_kernel add(cl_mem memory, cl_uint amount) {
    cl_kernel function = kernel("kernel void k(global uint* v, uint n) { v[get_global_id(0)] += n; }");
    set_arguments(function, memory, amount);
    return function;
  }

  std::array<cl_device_id, 3> devices{};
  std::array<cl_command_queue, 3> on{};
};

TEST_F(SeveralDevices, HandABufferOnInTheOrderOfEventsAndNotOfEnqueues) {
  cl_mem memory = buffer_of(Bytes(4096));
  cl_event held = gate();
  cl_event last = launch(on[1], add(memory, 1), {1024}, {held});
  const cl_uint start = 40;
  ok(wait({enqueue({}, clEnqueueFillBuffer, on[2], memory, &start, 4, 0, 2048)}));
  for (int round = 0; round < 30; ++round) last = launch(on[round % 3], add(memory, 2), {1024}, {last});
  ok(clSetUserEventStatus(held, CL_COMPLETE));
  ok(wait({last, held}));
  Words expected(1024, 61);
  std::fill_n(expected.begin(), 512, 101);
  EXPECT_EQ(contents<cl_uint>(memory), expected);
}

TEST_F(SeveralDevices, WriteTheirOwnSubBuffersAtOnceAndShareWhatTheyRead) {
  cl_mem whole = buffer(3072);
  Words table(256, 5);
  cl_mem shared = make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 1024, table.data());
  cl_kernel scale =
      kernel("kernel void k(global uint* v, global const uint* t, uint n) { v[get_global_id(0)] = n * *t; }");
  Events ends;
  Words expected;
  for (cl_uint i = 0; i < 3; ++i) {
    set_arguments(scale, sub_buffer(whole, size_t{1024} * i, 1024), shared, i + 1);
    ends.push_back(launch(on[i], scale, {256}));
    expected.resize(expected.size() + 256, 5 * (i + 1));
  }
  ok(wait(ends));
  EXPECT_EQ(contents<cl_uint>(whole), expected);
}

TEST_F(SeveralDevices, KeepAWriteThatComesWhileItsBufferMigrates) {
  Words expected(4 << 20);
  cl_mem memory = make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4 * expected.size(), expected.data());
  cl_kernel peek = kernel("kernel void k(global const uint* v, global uint* out) { *out = *v; }");
  set_arguments(peek, memory, buffer(4));
  cl_event peeked = launch(on[2], peek, {1});
  cl_command_queue beside = new_queue(0);
  // From the far end, which the migration reaches last.
  for (size_t at = expected.size() - 1; at > expected.size() - 1000 && status_of(peeked) > CL_COMPLETE; --at) {
    expected[at] = 7;
    enqueue({}, clEnqueueWriteBuffer, beside, memory, CL_TRUE, 4 * at, 4, &expected[at]);
  }
  EXPECT_TRUE(contents<cl_uint>(memory) == expected);
}

TEST_F(SeveralDevices, PassOnAFailureOnlyOnceEveryPredecessorHasEnded) {
  cl_event failing = gate();
  cl_event slow = gate();
  cl_event other = marker(on[2], {slow});
  cl_event doomed = marker(on[0], {marker(on[1], {failing}), other});
  ok(clSetUserEventStatus(failing, failed));
  EXPECT_GT(status_of(doomed), CL_COMPLETE);
  ok(clSetUserEventStatus(slow, CL_COMPLETE));
  EXPECT_EQ(wait({doomed}), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(status_of(other), CL_COMPLETE);
}

TEST_F(SeveralDevices, EachHaveTheirOwnBuildAndBinary) {
  cl_program program = source("kernel void k(global uint* v) { *v = 10 * *v + N; }");
  ok(clBuildProgram(program, 1, &devices[1], "-DN=1", nullptr, nullptr));
  ok(clBuildProgram(program, 1, &devices[2], "-DN=2", nullptr, nullptr));
  const Sizes sizes = list<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  ASSERT_EQ(sizes.size(), 3U);
  EXPECT_TRUE(sizes[0] == 0 && sizes[1] != 0 && sizes[2] != 0);

  cl_kernel function = make(clCreateKernel, program, "k");
  cl_mem memory = buffer_of(Bytes(4));
  set_arguments(function, memory);
  EXPECT_EQ(clEnqueueTask(on[0], function, 0, nullptr, nullptr), CL_INVALID_PROGRAM_EXECUTABLE);
  launch(on[2], function, {1}, {launch(on[1], function, {1})});
  EXPECT_EQ(contents<cl_uint>(memory), Words{12});

  cl_program uneven = source("kernel void k(T v) {}");
  ok(clBuildProgram(uneven, 1, &devices[1], "-DT=int", nullptr, nullptr));
  ok(clBuildProgram(uneven, 1, &devices[2], "-DT=long", nullptr, nullptr));
  EXPECT_EQ(refusal(clCreateKernel, uneven, "k"), CL_INVALID_KERNEL_DEFINITION);
}

TEST_F(SeveralDevices, ShareAnImage) {
  const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
  const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE3D, 5, 4, 3};
  Words expected(60, 1);
  cl_mem volume = make(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &format, &descriptor, expected.data());
  const size_t origin[] = {2, 1, 0}, region[] = {1, 1, 3};
  const cl_uint4 colour{{9}};
  cl_event filled = enqueue({}, clEnqueueFillImage, on[1], volume, &colour, origin, region);
  expected[7] = expected[27] = expected[47] = 9;

  cl_kernel function = kernel(R"(kernel void k(read_only image3d_t from, global uint* to) {
    const int i = get_global_id(0);
    to[i] = read_imageui(from, (int4)(i % 5, i / 5 % 4, i / 20, 0)).x;
  })");
  cl_mem out = buffer(240);
  set_arguments(function, volume, out);
  launch(on[2], function, {60}, {filled});
  EXPECT_EQ(contents<cl_uint>(out), expected);
}

}  // namespace
}  // namespace opencl_test
