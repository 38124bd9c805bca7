#include "clq/api/device_info.hpp"

#include <map>
#include <mutex>
#include <span>

#include "backend/kernel_abi.hpp"
#include "clq/api/command_buffer.hpp"
#include "clq/api/extensions.hpp"
#include "clq/binary/language.hpp"
#include "clq/runtime/image.hpp"
#include "clq/runtime/platform.hpp"
#include "clq/runtime/queue.hpp"
#include "clq/schedule/router.hpp"
#include "clq/toolchain/toolchain.hpp"

namespace clq::api {
namespace {

using namespace runtime;
using Table = std::map<cl_device_info, Value>;

constexpr cl_bool yes = CL_TRUE;
constexpr cl_bool no = CL_FALSE;

cl_bool truth(bool value) { return value ? yes : no; }

void add_all(Table& table, std::initializer_list<cl_device_info> names, const Value& value) {
  for (const cl_device_info name : names) table.emplace(name, value);
}

void add_identity(Table& table, Device& device) {
  const backend::DeviceInfo& info = device.info();
  // Programs parse this as NVIDIA's number, and key their caches on all of it.
  const std::string driver = info.is_host ? CLQ_VERSION : info.driver_version + " clq " CLQ_VERSION;
  const cl_bool compiler = truth(toolchain::compiler_available());
  table.insert({
      {CL_DEVICE_TYPE, device.type()},
      {CL_DEVICE_NAME, info.name},
      {CL_DEVICE_VENDOR, info.vendor},
      {CL_DEVICE_VENDOR_ID, cl_uint{info.vendor_id}},
      {CL_DRIVER_VERSION, driver},
      {CL_DEVICE_PROFILE, "FULL_PROFILE"},
      {CL_DEVICE_VERSION, Platform::version},
      {CL_DEVICE_NUMERIC_VERSION, cl_version{CL_MAKE_VERSION(3, 0, 0)}},
      {CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, "v0000-01-01-00"},  // The form for "none".
      {CL_DEVICE_PLATFORM, Platform::get().handle()},
      {CL_DEVICE_PARENT_DEVICE, cl_device_id{}},
      {CL_DEVICE_REFERENCE_COUNT, cl_uint{1}},
      {CL_DEVICE_AVAILABLE, yes},
      {CL_DEVICE_COMPILER_AVAILABLE, compiler},
      {CL_DEVICE_LINKER_AVAILABLE, compiler},
      {CL_DEVICE_ENDIAN_LITTLE, yes},
      {CL_DEVICE_ADDRESS_BITS, cl_uint{64}},
      {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, yes},
  });
}

void add_execution(Table& table, const backend::DeviceInfo& info) {
  constexpr std::size_t parameter_bytes = 3840;
  static_assert(parameter_bytes + sizeof(abi::LaunchHeader) <= abi::max_block_size);
  const auto& [x, y, z] = info.max_local;
  table.insert({
      {CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint{info.compute_units}},
      {CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint{info.clock_mhz}},
      {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint{3}},
      {CL_DEVICE_MAX_WORK_ITEM_SIZES, std::vector<std::size_t>{x, y, z}},
      {CL_DEVICE_MAX_WORK_GROUP_SIZE, std::size_t{info.max_group_size}},
      {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, std::size_t{info.warp_size}},
      {CL_DEVICE_MAX_PARAMETER_SIZE, parameter_bytes},
      {CL_DEVICE_PRINTF_BUFFER_SIZE, schedule::printf_bytes},
      {CL_DEVICE_PROFILING_TIMER_RESOLUTION, std::size_t{info.is_host ? 1U : 1000U}},
      {CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities{CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL}},
      {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, Queue::supported},
      {command_buffer::device_capabilities, command_buffer::can_print},
      {command_buffer::device_supported_queue_properties, Queue::supported},
      {command_buffer::device_required_queue_properties, cl_command_queue_properties{0}},
      {CL_DEVICE_CUDA_ORDINAL_CLQ, cl_int{info.nvidia.ordinal}},
  });
}

void add_memory(Table& table, const Device& device) {
  const backend::DeviceInfo& info = device.info();
  table.insert({
      {CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{info.memory_bytes}},
      {CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{device.max_allocation()}},
      {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type{CL_READ_WRITE_CACHE}},
      {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong{info.cache_bytes}},
      {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint{info.cache_line_bytes}},
      {CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint{8 * Device::base_alignment}},
      {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint{Device::base_alignment}},
      {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong{65536}},
      {CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint{64}},
      {CL_DEVICE_LOCAL_MEM_TYPE,
       info.is_host ? cl_device_local_mem_type{CL_GLOBAL} : cl_device_local_mem_type{CL_LOCAL}},
      {CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{info.local_bytes}},
      {CL_DEVICE_ERROR_CORRECTION_SUPPORT, truth(info.error_correction)},
      {CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER}},
      {CL_DEVICE_HOST_UNIFIED_MEMORY, truth(info.is_host)},
  });
}

std::vector<cl_name_version> with_version(std::span<const std::string_view> names, cl_version version) {
  std::vector<cl_name_version> result;
  for (const std::string_view name : names) result.push_back(name_version(name, version));
  return result;
}

void add_language(Table& table, const backend::DeviceInfo& info) {
  std::vector<std::string_view> extensions(std::begin(binary::language_extensions),
                                           std::end(binary::language_extensions));
  extensions.emplace_back("cl_khr_image2d_from_buffer");
  if (!info.is_host) {
    extensions.emplace_back("cl_khr_device_uuid");
    extensions.emplace_back("cl_khr_pci_bus_info");
    std::ranges::copy(binary::nvidia_language_extensions, std::back_inserter(extensions));
    extensions.emplace_back("cl_nv_device_attribute_query");
    extensions.emplace_back("cl_clq_cuda");
  }
  std::vector<cl_name_version> all = with_version(extensions, CL_MAKE_VERSION(1, 0, 0));
  std::ranges::copy(common_extensions(), std::back_inserter(all));

  std::vector<cl_name_version> versions;
  for (const cl_version version :
       {CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 1, 0), CL_MAKE_VERSION(1, 2, 0), CL_MAKE_VERSION(3, 0, 0)}) {
    versions.push_back(name_version("OpenCL C", version));
  }
  // Only conversions can ask for a directed rounding, and they all honour it.
  constexpr cl_device_fp_config floats =
      CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
  constexpr cl_device_atomic_capabilities atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                                    CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                                                    CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
  table.insert({
      {CL_DEVICE_EXTENSIONS, names_of(all)},
      {CL_DEVICE_EXTENSIONS_WITH_VERSION, all},
      {CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 clq"},
      {CL_DEVICE_OPENCL_C_ALL_VERSIONS, versions},
      {CL_DEVICE_OPENCL_C_FEATURES, with_version(binary::language_features, CL_MAKE_VERSION(3, 0, 0))},
      {CL_DEVICE_SINGLE_FP_CONFIG, floats | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
      {CL_DEVICE_DOUBLE_FP_CONFIG, floats},
      {CL_DEVICE_HALF_FP_CONFIG, floats},
      {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, atomics},
      {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM},
      {CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint{info.max_group_size / info.warp_size}},
  });
  add_all(table,
          {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
           CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT},
          yes);
  // Larger variables work too, but a program binary holds every byte of them.
  add_all(table, {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE},
          std::size_t{1} << 20);
  // A GPU's instructions take two halves at once.
  add_all(table, {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF},
          cl_uint{info.is_host ? 1U : 2U});
  add_all(
      table,
      {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT,
       CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG,
       CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE,
       CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT,
       CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE},
      cl_uint{1});
}

void add_images(Table& table, const backend::DeviceInfo& info) {
  table.insert({
      {CL_DEVICE_IMAGE_SUPPORT, yes},
      {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, Image::pitch_alignment},
      {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, Image::base_alignment},
      {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, Image::most_layers},
      {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, Image::most_buffer_pixels},
  });
  // Each is only 8 bytes of a kernel's arguments.
  add_all(table, {CL_DEVICE_MAX_READ_IMAGE_ARGS, CL_DEVICE_MAX_WRITE_IMAGE_ARGS, CL_DEVICE_MAX_SAMPLERS}, cl_uint{128});
  add_all(table, {CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT}, std::size_t{info.max_image_size});
  add_all(table, {CL_DEVICE_IMAGE3D_MAX_WIDTH, CL_DEVICE_IMAGE3D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_DEPTH},
          std::size_t{info.max_volume_size});
}

/// The optional features that clq lacks, each answered with the zero of its type.
void add_absent_features(Table& table) {
  add_all(
      table,
      {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_MAX_PIPE_ARGS,
       CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, CL_DEVICE_PIPE_MAX_PACKET_SIZE, CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
       CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_ON_DEVICE_EVENTS,
       CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
       CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT},
      cl_uint{0});
  add_all(table,
          {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
           CL_DEVICE_PARTITION_AFFINITY_DOMAIN},
          cl_bitfield{0});
  add_all(table, {CL_DEVICE_PARTITION_PROPERTIES}, cl_device_partition_property{0});
  add_all(table, {CL_DEVICE_IL_VERSION, CL_DEVICE_BUILT_IN_KERNELS}, "");
  add_all(table, {CL_DEVICE_ILS_WITH_VERSION, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, CL_DEVICE_PARTITION_TYPE}, {});
}

void add_nvidia(Table& table, const backend::DeviceInfo& info) {
  // NVIDIA's driver answers these four as well, and Khronos's header does not name them.
  enum : cl_device_info { copy_engines = 0x4007, pci_bus, pci_slot, pci_domain };
  const backend::NvidiaInfo& nvidia = info.nvidia;
  table.insert({
      {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, nvidia.major},
      {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, nvidia.minor},
      {CL_DEVICE_REGISTERS_PER_BLOCK_NV, nvidia.registers_per_block},
      {CL_DEVICE_WARP_SIZE_NV, info.warp_size},
      {CL_DEVICE_GPU_OVERLAP_NV, truth(nvidia.copy_engines != 0)},
      {CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, truth(nvidia.kernel_timeout)},
      {CL_DEVICE_INTEGRATED_MEMORY_NV, truth(nvidia.integrated)},
      {copy_engines, nvidia.copy_engines},
      {pci_bus, nvidia.pci_bus},
      {pci_slot, nvidia.pci_slot},
      {pci_domain, nvidia.pci_domain},
      {CL_DEVICE_PCI_BUS_INFO_KHR, cl_device_pci_bus_info_khr{nvidia.pci_domain, nvidia.pci_bus, nvidia.pci_slot, 0}},
      {CL_DEVICE_UUID_KHR, nvidia.uuid},
      // No other API shares objects with this driver.
      {CL_DRIVER_UUID_KHR, std::array<char, CL_UUID_SIZE_KHR>{"clq " CLQ_VERSION}},
      {CL_DEVICE_LUID_VALID_KHR, no},
      {CL_DEVICE_LUID_KHR, std::array<char, CL_LUID_SIZE_KHR>{}},
      {CL_DEVICE_NODE_MASK_KHR, cl_uint{0}},
  });
}

Table make_table(Device& device) {
  Table table;
  add_identity(table, device);
  add_execution(table, device.info());
  add_memory(table, device);
  add_language(table, device.info());
  add_images(table, device.info());
  add_absent_features(table);
  if (!device.info().is_host) add_nvidia(table, device.info());
  return table;
}

}  // namespace

const Value* device_info(Device& device, cl_device_info name) {
  static std::mutex mutex;
  static auto& tables = *new std::map<const Device*, Table>;
  const std::lock_guard lock(mutex);
  Table& table = tables[&device];
  if (table.empty()) table = make_table(device);
  const auto found = table.find(name);
  return found != table.end() ? &found->second : nullptr;
}

}  // namespace clq::api
