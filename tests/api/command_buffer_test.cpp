// cl_khr_command_buffer 0.9.8, and lookup by address, as a program with no header for them would do it.

#include <fstream>

#include "fixture.hpp"

namespace api_test {
namespace {

constexpr cl_int invalid_command_buffer = -1138;
constexpr cl_int invalid_sync_points = -1139;
constexpr cl_uint state_query = 0x1297;

class CommandBuffers : public Api {
 protected:
  /// The arguments must have exactly the types of the function's parameters.
  template <class Result = cl_int, class... Arguments>
  Result call(const char* name, Arguments... arguments) {
    auto* const platform = clq::detail::info<cl_platform_id>(clGetDeviceInfo, q.device().get(), CL_DEVICE_PLATFORM);
    return reinterpret_cast<Result (*)(Arguments...)>(clGetExtensionFunctionAddressForPlatform(platform, name))(
        arguments...);
  }

  template <class... Arguments>
  cl_int record(const char* name, const std::vector<cl_uint>& after, cl_uint* point, Arguments... arguments) {
    return call(name, buffer, none, none, arguments..., static_cast<cl_uint>(after.size()),
                after.empty() ? nullptr : after.data(), point, none);
  }

  cl_int run() { return call("clEnqueueCommandBufferKHR", 0U, none, buffer, 0U, none, none); }

  cl_uint state() {
    cl_uint value = 99;
    EXPECT_EQ(call("clGetCommandBufferInfoKHR", buffer, state_query, sizeof value, &value, none), CL_SUCCESS);
    return value;
  }

  void TearDown() override { EXPECT_EQ(call("clReleaseCommandBufferKHR", buffer), CL_SUCCESS); }

  void* const none = nullptr;
  cl_command_queue queue = q.get();
  void* buffer = call<void*>("clCreateCommandBufferKHR", 1U, &queue, none, none);
};

TEST_F(CommandBuffers, AreAdvertisedWithTheirVersion) {
  std::vector<cl_name_version> all(64);
  ASSERT_EQ(clGetDeviceInfo(q.device().get(), CL_DEVICE_EXTENSIONS_WITH_VERSION, all.size() * sizeof all[0], all.data(),
                            nullptr),
            CL_SUCCESS);
  std::erase_if(all, [](const cl_name_version& one) { return one.name != std::string("cl_khr_command_buffer"); });
  EXPECT_EQ(all.at(0).version, CL_MAKE_VERSION(0, 9, 8));
}

TEST(Extensions, AreListedAndEveryFunctionOfTheHeaderIsFoundByName) {
  auto* const platform = clq::detail::info<cl_platform_id>(clGetDeviceInfo, clq::Device().get(), CL_DEVICE_PLATFORM);
  EXPECT_THAT(clq::detail::text(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS),
              testing::HasSubstr("cl_clq_tasks"));
  std::ifstream header(CLQ_EXTENSION_HEADER);
  int count = 0;
  for (std::string line; std::getline(header, line);) {
    if (!line.starts_with("CLQ_FUNCTION(")) continue;
    const std::size_t start = line.find(", ") + 2;
    const std::string name = line.substr(start, line.find(',', start) - start);
    EXPECT_NE(clGetExtensionFunctionAddressForPlatform(platform, name.c_str()), nullptr) << name;
    ++count;
  }
  EXPECT_GT(count, 30);
  EXPECT_EQ(reinterpret_cast<clDrainQueueCLQ_t*>(clGetExtensionFunctionAddressForPlatform(platform, "clDrainQueueCLQ"))(
                nullptr, CL_FALSE),
            CL_INVALID_COMMAND_QUEUE);
}

TEST_F(CommandBuffers, CarryValuesThroughImagesAndSharedMemory) {
  auto* const context = clq::detail::info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, 2, 2};
  cl_mem first = clCreateImage(context, 0, &format, &shape, nullptr, nullptr);
  cl_mem second = clCreateImage(context, 0, &format, &shape, nullptr, nullptr);
  int* const shared = static_cast<int*>(clSVMAlloc(context, 0, 4 * sizeof(int), 0));
  cl_mem over = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4 * sizeof(int), shared, nullptr);
  const std::size_t corner[] = {0, 0, 0}, all[] = {2, 2, 1}, column[] = {1, 2, 1};
  const cl_int4 seven{{7}};
  const int five = 5;
  Ints result(4);

  cl_uint last = 0;
  const auto then = [&](const char* name, auto... arguments) {
    EXPECT_EQ(record(name, {last}, &last, arguments...), CL_SUCCESS) << name;
  };
  EXPECT_EQ(record("clCommandSVMMemFillKHR", {}, &last, shared, &five, sizeof five, 4 * sizeof five), CL_SUCCESS);
  then("clCommandCopyBufferToImageKHR", over, first, 0UL, +corner, +all);
  then("clCommandFillImageKHR", first, &seven, +corner, +column);
  then("clCommandCopyImageKHR", first, second, +corner, +corner, +all);
  then("clCommandCopyImageToBufferKHR", second, over, +corner, +all, 0UL);
  then("clCommandSVMMemcpyKHR", result.data(), shared, 4 * sizeof five);
  EXPECT_EQ(call("clFinalizeCommandBufferKHR", buffer), CL_SUCCESS);
  EXPECT_EQ(run(), CL_SUCCESS);
  q.finish();
  EXPECT_EQ(result, (Ints{7, 5, 7, 5}));
  for (cl_mem memory : {first, second, over}) clReleaseMemObject(memory);
  clSVMFree(context, shared);
}

TEST_F(CommandBuffers, FollowTheirSyncPointsAndSnapshotArguments) {
  const clq::Buffer<int> d(q, Ints{0, 0, 0});
  const clq::Kernel mix = kernel("mix");
  cl_mem memory = d.get();
  const int pattern = 2;
  const std::size_t size = 1;
  clSetKernelArg(mix.get(), 0, sizeof(cl_mem), &memory);
  for (cl_uint index = 1; const int value : {1, 0, 1, 5}) clSetKernelArg(mix.get(), index++, sizeof value, &value);

  cl_uint filled = 0;
  EXPECT_EQ(record("clCommandFillBufferKHR", {}, &filled, memory, &pattern, sizeof pattern, 0UL, sizeof pattern),
            CL_SUCCESS);
  EXPECT_EQ(record("clCommandNDRangeKernelKHR", {filled}, nullptr, mix.get(), 1U, none, &size, none), CL_SUCCESS);
  EXPECT_EQ(record("clCommandBarrierWithWaitListKHR", {}, nullptr), CL_SUCCESS);
  const std::size_t from[] = {4, 0, 0};
  const std::size_t to[] = {8, 0, 0};
  const std::size_t region[] = {4, 1, 1};
  EXPECT_EQ(record("clCommandCopyBufferRectKHR", {}, nullptr, memory, memory, +from, +to, +region, 0UL, 0UL, 0UL, 0UL),
            CL_SUCCESS);
  clSetKernelArg(mix.get(), 4, sizeof pattern, &pattern);
  EXPECT_EQ(state(), 0U);
  EXPECT_EQ(call("clFinalizeCommandBufferKHR", buffer), CL_SUCCESS);
  EXPECT_EQ(state(), 1U);
  EXPECT_EQ(contents(d), (Ints{0, 0, 0}));

  EXPECT_EQ(run(), CL_SUCCESS);
  EXPECT_EQ(run(), CL_SUCCESS);
  EXPECT_EQ(contents(d, q.marker()), (Ints{2, 67 * 18, 67 * 18}));
}

TEST_F(CommandBuffers, RefuseBadInput) {
  const clq::Buffer<int> d(q, 2);
  EXPECT_EQ(run(), CL_INVALID_OPERATION);
  EXPECT_EQ(record("clCommandBarrierWithWaitListKHR", {1}, nullptr), invalid_sync_points);
  EXPECT_EQ(record("clCommandCopyBufferKHR", {}, nullptr, d.get(), d.get(), 0UL, 4UL, 8UL), CL_INVALID_VALUE);
  EXPECT_THAT(clGetLastErrorCLQ(nullptr), testing::HasSubstr("exceeds the buffer's 8 bytes"));
  EXPECT_EQ(call("clFinalizeCommandBufferKHR", queue), invalid_command_buffer);
  EXPECT_EQ(call("clFinalizeCommandBufferKHR", buffer), CL_SUCCESS);
  EXPECT_EQ(call("clFinalizeCommandBufferKHR", buffer), CL_INVALID_OPERATION);
  EXPECT_EQ(record("clCommandBarrierWithWaitListKHR", {}, nullptr), CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace api_test
