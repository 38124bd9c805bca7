// clq's extensions in a context of two devices. These tests need CLQ_DEVICE_COPIES.

#include <gmock/gmock.h>

#include <array>
#include <clq/clq.hpp>

namespace {

class TwoDevices : public testing::Test {
 protected:
  void SetUp() override {
    std::array<cl_device_id, 2> devices{};
    cl_uint count = 0;
    ASSERT_EQ(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), &count), CL_SUCCESS);
    if (count < devices.size()) GTEST_SKIP() << "there are not two devices";
    cl_context context = clCreateContext(nullptr, devices.size(), devices.data(), nullptr, nullptr, nullptr);
    for (cl_device_id device : devices) {
      cl_command_queue made = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
      on.emplace_back(made);
      clReleaseCommandQueue(made);
    }
    clReleaseContext(context);
  }

  std::vector<clq::Queue> on;
};

TEST_F(TwoDevices, AProgramGivesItsLogAndBinary) {
  const clq::Program program(on[1], "#warning mind this\nkernel void k(global int* v) { *v = 42; }");
  EXPECT_THAT(program.log(), testing::HasSubstr("mind this"));
  const clq::Buffer<int> result(on[1], 1);
  std::vector<int> seen(1);
  on[1].launch(clq::Program::from_binary(on[1], program.binary()).kernel("k"), clq::Range(1), result);
  on[1].read(result, seen).wait();
  EXPECT_EQ(seen[0], 42);
}

TEST_F(TwoDevices, CuttingAQueueShortReachesItsAncestorsOnTheOther) {
  cl_event gate = clCreateUserEvent(on[0].context(), nullptr);
  std::array<cl_event, 3> chain{};
  for (std::size_t i = 0; i < chain.size(); ++i) {
    ASSERT_EQ(clEnqueueMarkerWithWaitList(on[1 - i % 2].get(), 1, i == 0 ? &gate : &chain[i - 1], &chain[i]),
              CL_SUCCESS);
  }
  EXPECT_EQ(clDrainQueueCLQ(on[0].get(), CL_TRUE), CL_SUCCESS);
  for (cl_event event : chain) {
    EXPECT_EQ(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    clReleaseEvent(event);
  }
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);
}

TEST_F(TwoDevices, ATaskIsRefusedTheAddressOfABuffer) {
  const clq::Buffer<int> buffer(on[0], 1);
  const clq::Param<clq::Buffer<int>> param(buffer);
  cl_param_clq handle = param.get();
  cl_task_clq task{};
  task.run = [](void*, const void* const*, CUstream_st*) { return CL_SUCCESS; };
  task.params = &handle;
  task.param_count = 1;
  EXPECT_EQ(clEnqueueHostTaskCLQ(on[1].get(), &task, 0, nullptr, nullptr), CL_INVALID_OPERATION);
  EXPECT_THAT(clGetLastErrorCLQ(nullptr), testing::HasSubstr("needs a context of one device"));
}

}  // namespace
