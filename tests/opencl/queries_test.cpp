// What objects say about themselves, and what is said of features that are absent.

#include <CL/cl_icd.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstdlib>
#include <map>

#include "fixture.hpp"

namespace opencl_test {
namespace {

using Queries = OpenCl;
using AbsentFeatures = OpenCl;

TEST_F(Queries, PlatformAndDeviceNameThemselves) {
  EXPECT_EQ(text(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR), "clq");
  EXPECT_TRUE(text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION).starts_with("OpenCL 3.0 "));
  EXPECT_TRUE(text(clGetDeviceInfo, device, CL_DEVICE_VERSION).starts_with("OpenCL 3.0 "));
  EXPECT_GT(std::stod(text(clGetDeviceInfo, device, CL_DRIVER_VERSION)), 0);
  EXPECT_EQ(info<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM), platform);
  const std::string extensions = text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  for (const cl_name_version& each :
       list<cl_name_version>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION)) {
    EXPECT_NE(extensions.find(each.name), std::string::npos) << each.name;
  }
  EXPECT_NE(clGetExtensionFunctionAddressForPlatform(platform, "clIcdGetPlatformIDsKHR"), nullptr);
  EXPECT_EQ(clGetExtensionFunctionAddress("clNoSuchFunction"), nullptr);
}

TEST_F(Queries, DoublesHaveAllThatVersionOneRequiresOfThem) {
  EXPECT_EQ(info<cl_device_fp_config>(clGetDeviceInfo, device, CL_DEVICE_DOUBLE_FP_CONFIG),
            cl_device_fp_config{CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF |
                                CL_FP_INF_NAN | CL_FP_DENORM});
}

TEST_F(Queries, ASettingRenamesThePlatformsVendor) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, which reads its settings afresh.
  setenv("CLQ_PLATFORM_VENDOR", "Some Vendor", 1);
  EXPECT_EXIT(std::exit(text(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR) == "Some Vendor" ? 0 : 1),
              testing::ExitedWithCode(0), "");
  unsetenv("CLQ_PLATFORM_VENDOR");
}

TEST_F(Queries, EveryDeviceQueryAnswersWithItsSpecifiedSize) {
  for (cl_device_info key = CL_DEVICE_TYPE; key <= CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS; ++key) {
    size_t size = 0;
    const bool from_an_extension = key == CL_DEVICE_HALF_FP_CONFIG;
    EXPECT_TRUE(from_an_extension || clGetDeviceInfo(device, key, 0, nullptr, &size) == CL_SUCCESS) << std::hex << key;
  }
  const std::map<size_t, Words> keys_by_size = {
      {4,
       {CL_DEVICE_VENDOR_ID, CL_DEVICE_MAX_COMPUTE_UNITS, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, CL_DEVICE_ADDRESS_BITS,
        CL_DEVICE_MAX_CLOCK_FREQUENCY, CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_MAX_SAMPLERS, CL_DEVICE_LOCAL_MEM_TYPE,
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, CL_DEVICE_MAX_CONSTANT_ARGS, CL_DEVICE_AVAILABLE, CL_DEVICE_PIPE_SUPPORT,
        CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NUMERIC_VERSION}},
      {8,
       {CL_DEVICE_TYPE, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE, CL_DEVICE_MAX_PARAMETER_SIZE,
        CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_SINGLE_FP_CONFIG, CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_LOCAL_MEM_SIZE,
        CL_DEVICE_GLOBAL_MEM_SIZE, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, CL_DEVICE_PROFILING_TIMER_RESOLUTION,
        CL_DEVICE_EXECUTION_CAPABILITIES, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_DEVICE_PRINTF_BUFFER_SIZE,
        CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_PARENT_DEVICE}},
      {24, {CL_DEVICE_MAX_WORK_ITEM_SIZES}}};
  for (const auto& [size, keys] : keys_by_size) {
    for (const cl_device_info key : keys) {
      Bytes value = list<unsigned char>(clGetDeviceInfo, device, key);
      ASSERT_EQ(value.size(), size) << std::hex << key;
      EXPECT_EQ(clGetDeviceInfo(device, key, size - 1, value.data(), nullptr), CL_INVALID_VALUE);
    }
  }
}

TEST_F(Queries, ContextsQueuesAndEventsGiveBackWhatMadeThem) {
  const std::vector<cl_context_properties> properties{CL_CONTEXT_PLATFORM,
                                                      std::bit_cast<cl_context_properties>(platform), 0};
  cl_context own = make(clCreateContextFromType, properties.data(), CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr);
  EXPECT_EQ(list<cl_context_properties>(clGetContextInfo, own, CL_CONTEXT_PROPERTIES), properties);
  EXPECT_TRUE(list<cl_context_properties>(clGetContextInfo, context, CL_CONTEXT_PROPERTIES).empty());
  EXPECT_EQ(info<cl_device_id>(clGetContextInfo, own, CL_CONTEXT_DEVICES), device);
  ok(clRetainContext(keep(own)));
  EXPECT_EQ(info<cl_uint>(clGetContextInfo, own, CL_CONTEXT_REFERENCE_COUNT), 2U);

  EXPECT_EQ(info<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), context);
  EXPECT_EQ(info<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE), device);
  EXPECT_EQ(list<cl_queue_properties>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY),
            (std::vector<cl_queue_properties>{CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0}));

  cl_event user = gate();
  cl_event held = marker(queue, {user});
  EXPECT_EQ(status_of(user), CL_SUBMITTED);
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, user, CL_EVENT_COMMAND_QUEUE), nullptr);
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, held, CL_EVENT_COMMAND_QUEUE), queue);
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, user, CL_EVENT_COMMAND_TYPE), cl_command_type{CL_COMMAND_USER});
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, held, CL_EVENT_COMMAND_TYPE), cl_command_type{CL_COMMAND_MARKER});
}

TEST_F(Queries, EveryHandleBeginsWithAFullDispatchTable) {
  cl_kernel function = kernel("kernel void k() {}");
  auto* program = info<cl_program>(clGetKernelInfo, function, CL_KERNEL_PROGRAM);
  using Slots = std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)>;
  for (void* handle : std::vector<void*>{platform, device, context, queue, buffer(4), program, function, gate()}) {
    const auto slots = std::bit_cast<Slots>(**static_cast<cl_icd_dispatch**>(handle));
    for (size_t i = 0; i < slots.size(); ++i) EXPECT_NE(slots[i], nullptr) << "slot " << i;
  }
}

TEST_F(AbsentFeatures, AreNotAdvertisedAndGiveTheSpecifiedCode) {
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT), 0U);
  EXPECT_EQ(info<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 0U);
  EXPECT_EQ(text(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), "");

  size_t word = 0;
  EXPECT_EQ(refusal(clCreatePipe, context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
  EXPECT_EQ(refusal(clCreateProgramWithIL, context, &word, sizeof word), CL_INVALID_OPERATION);
  EXPECT_EQ(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);
  const cl_queue_properties on_device[] = {CL_QUEUE_PROPERTIES,
                                           CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
  EXPECT_EQ(refusal(clCreateCommandQueueWithProperties, context, device, on_device), CL_INVALID_QUEUE_PROPERTIES);
}

}  // namespace
}  // namespace opencl_test
