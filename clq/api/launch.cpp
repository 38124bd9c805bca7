#include "clq/api/launch.hpp"

#include <algorithm>

#include "clq/api/enqueue.hpp"
#include "clq/runtime/arguments.hpp"
#include "clq/runtime/cuda_code.hpp"
#include "clq/runtime/group_size.hpp"
#include "clq/runtime/kernel.hpp"

using namespace clq::api;
using clq::backend::Range;

namespace {

/// The range without its work-group size. A null size makes it empty.
Range checked_range(cl_uint dimensions, const size_t* offset, const size_t* global) {
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION, dimensions, " dimensions are not 1, 2 or 3");
  Range range{.dimensions = dimensions};
  std::uint64_t items = 1;
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    const size_t size = range.global[axis] = global != nullptr ? global[axis] : 0;
    const size_t first = range.offset[axis] = offset != nullptr ? offset[axis] : 0;
    require(size <= SIZE_MAX - first, CL_INVALID_GLOBAL_OFFSET, "offset ", first, " + size ", size, " overflows");
    require(!__builtin_mul_overflow(items, size, &items), CL_INVALID_GLOBAL_WORK_SIZE,
            "there are more than 2^64 work-items");
  }
  return range;
}

void set_group_size(Range& range, const size_t* local, const clq::binary::Kernel& kernel, std::uint32_t most,
                    const clq::backend::DeviceInfo& device) {
  const std::array<std::uint32_t, 3>& required = kernel.required_group_size;
  if (local == nullptr && required[0] == 0) {
    range.local = choose_group_size(range.global, most, device);
    return;
  }
  std::array<size_t, 3> sizes{1, 1, 1};
  for (cl_uint axis = 0; axis < range.dimensions; ++axis) sizes[axis] = local != nullptr ? local[axis] : required[axis];
  const auto check = [&sizes](bool condition, cl_int code, const auto&... problem) {
    require(condition, code, "work-group size ", sizes[0], " x ", sizes[1], " x ", sizes[2], " ", problem...);
  };
  for (std::size_t axis = 0; axis < 3; ++axis) {
    check(required[0] == 0 || sizes[axis] == required[axis], CL_INVALID_WORK_GROUP_SIZE, "is not the required ",
          required[0], " x ", required[1], " x ", required[2]);
    check(sizes[axis] != 0, CL_INVALID_WORK_GROUP_SIZE, "is empty");
    check(sizes[axis] == 1 || kernel.allows_partial_groups || range.global[axis] % sizes[axis] == 0,
          CL_INVALID_WORK_GROUP_SIZE, "does not divide global size ", range.global[axis],
          ", and the kernel was built for uniform work-groups");
    range.local[axis] = std::min<size_t>(sizes[axis], UINT16_MAX);
  }
  check(std::uint64_t{range.local[0]} * range.local[1] * range.local[2] <= most, CL_INVALID_WORK_GROUP_SIZE,
        "exceeds the kernel's limit of ", most, " work-items");
  for (std::size_t axis = 0; axis < 3; ++axis) {
    check(sizes[axis] <= device.max_local[axis], CL_INVALID_WORK_ITEM_SIZE, "exceeds the device's limit of ",
          device.max_local[axis], " in dimension ", axis);
  }
}

void launch(Enqueue& call, cl_kernel handle, cl_uint dimensions, const size_t* offset, const size_t* global,
            const size_t* local) {
  const Kernel& kernel = Kernel::from(handle);
  require(kernel.program->context == call.queue().context, CL_INVALID_CONTEXT, "the kernel is from another context");
  auto& operation = call.command().operation.emplace<clq::schedule::Launch>();
  operation.range = checked_range(dimensions, offset, global);
  const Executable::Entry& entry = kernel.prepare(operation, call.queue().device);
  if (operation.range.items() == 0) return call.submit_as(clq::schedule::Marker{});
  set_group_size(operation.range, local, entry.info, entry.code->function->max_group_size, call.queue().device.info());
  call.submit();
}

void check_grid(const cl_launch_clq& given, const Range& range, const CudaModule::Entry& kernel,
                const clq::backend::DeviceInfo& device) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    require(range.offset[axis] == 0, CL_INVALID_GLOBAL_OFFSET, "a CUDA kernel takes no global offset");
    require(range.groups(axis) <= device.max_groups[axis], CL_INVALID_GLOBAL_WORK_SIZE, range.groups(axis),
            " blocks in dimension ", axis, " exceed CUDA's limit of ", device.max_groups[axis]);
  }
  require(given.shared_size <= kernel.max_shared_bytes, CL_OUT_OF_RESOURCES, kernel.info.name, " can have ",
          kernel.max_shared_bytes, " bytes of dynamic shared memory, not ", given.shared_size);
}

}  // namespace

const clq::binary::Kernel& clq::api::prepare_launch(schedule::Launch& launch, Unsettled& unsettled,
                                                    const cl_launch_clq* description, Context& context, Device& device,
                                                    std::size_t first_argument) {
  const cl_launch_clq& given = required(description, "the launch");
  check_no_properties(given.properties);
  require(given.kernel == nullptr || given.cuda_kernel == nullptr, CL_INVALID_VALUE, "the launch names two kernels");
  require(given.args != nullptr || given.arg_count == 0, CL_INVALID_VALUE, "the arguments are null");
  const CudaKernel* const cuda = given.cuda_kernel != nullptr ? &CudaKernel::from(given.cuda_kernel) : nullptr;
  if (cuda != nullptr) {
    require(&cuda->module->device == &device, CL_INVALID_DEVICE, "the kernel is loaded on another device");
    launch.code = cuda->entry.code;
  } else {
    const Kernel& kernel = Kernel::from(given.kernel);
    require(kernel.program->context == &context, CL_INVALID_CONTEXT, "the kernel is from another context");
    require(given.shared_size == 0, CL_INVALID_VALUE, "an OpenCL kernel takes its local memory as arguments");
    launch.code = kernel.on(device).code;
  }
  const binary::Kernel& info = cuda != nullptr ? cuda->entry.info : Kernel::from(given.kernel).on(device).info;
  launch.range = checked_range(given.work_dim, given.global_offset, given.global_size);
  set_arguments(launch, info, {given.args, given.arg_count}, first_argument, context, device, unsettled);
  if (launch.range.items() == 0) return info;
  set_group_size(launch.range, given.local_size[0] != 0 ? given.local_size : nullptr, info,
                 launch.code->function->max_group_size, device.info());
  if (cuda != nullptr) {
    check_grid(given, launch.range, cuda->entry, device.info());
    launch.local_bytes = given.shared_size;
  }
  return info;
}

cl_int clEnqueueLaunchCLQ(cl_command_queue queue, const cl_launch_clq* launch, cl_uint wait_count,
                          const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, {wait_count, wait_list, event}, [&](Enqueue& call) {
    auto& operation = call.command().operation.emplace<clq::schedule::Launch>();
    Unsettled unsettled;
    prepare_launch(operation, unsettled, launch, *call.queue().context, call.queue().device, 0);
    operation.range.items() == 0 ? call.submit_as(clq::schedule::Marker{}) : call.submit(std::move(unsettled));
  });
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint count, const cl_event* wait_list,
                              cl_event* event) {
  return enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, {count, wait_list, event},
                 [&](Enqueue& call) { launch(call, kernel, dimensions, offset, global, local); });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* wait_list,
                     cl_event* event) {
  const size_t one = 1;
  return enqueue(queue, CL_COMMAND_TASK, {count, wait_list, event},
                 [&](Enqueue& call) { launch(call, kernel, 1, nullptr, &one, &one); });
}
