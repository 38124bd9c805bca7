// clGetKernelSubGroupInfo. A sub-group is a warp, of consecutive work-items.

#include <algorithm>
#include <cstring>
#include <numeric>

#include "clq/api/entry.hpp"
#include "clq/runtime/kernel.hpp"

using namespace clq::api;

namespace {

/// Reads the input of a query: from one to `most` sizes.
std::vector<size_t> input_sizes(size_t bytes, const void* input, size_t most) {
  require(input != nullptr, CL_INVALID_VALUE, "the query's input is null");
  require(bytes != 0 && bytes % sizeof(size_t) == 0 && bytes <= most * sizeof(size_t), CL_INVALID_VALUE,
          "the query's input has ", bytes, " bytes, and must be ", most == 1 ? "one" : "one to three", " size_t");
  std::vector<size_t> sizes(bytes / sizeof(size_t));
  std::memcpy(sizes.data(), input, bytes);
  return sizes;
}

size_t items_in(const auto& group_size) {
  return std::accumulate(group_size.begin(), group_size.end(), size_t{1}, std::multiplies());
}

size_t sub_groups_in(size_t items, size_t width) { return items / width + (items % width != 0 ? 1 : 0); }

/// Zeros if the kernel can have no work-group of just `count` whole sub-groups in so many dimensions.
std::vector<size_t> group_size_for(const Executable::Entry& kernel, size_t count, size_t width, size_t dimensions) {
  const auto& required = kernel.info.required_group_size;
  std::vector<size_t> size{count * width, 1, 1};
  if (required[0] != 0) size.assign(required.begin(), required.end());
  const size_t items = items_in(size);
  size.resize(dimensions);
  const bool is_possible = count != 0 && count <= kernel.code->function->max_group_size / width &&
                           items == count * width && items_in(size) == items;
  return is_possible ? size : std::vector<size_t>(dimensions);
}

}  // namespace

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                               const void* input, size_t size, void* value, size_t* size_ret) {
  return guarded([&] {
    const Device& asked = Kernel::from(kernel).asked_device(device);
    const Executable::Entry& ours = Kernel::from(kernel).on(asked);
    const size_t width = asked.info().warp_size;
    const Reply reply{size, value, size_ret};
    if (name == CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE || name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE) {
      const size_t count = sub_groups_in(items_in(input_sizes(input_size, input, 3)), width);
      reply.give(name == CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE ? count : width);
    } else if (name == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT) {
      // The room for the answer says how many dimensions it is to have.
      const size_t dimensions = size == 0 ? 3 : std::clamp<size_t>(size / sizeof(size_t), 1, 3);
      reply.give(group_size_for(ours, input_sizes(input_size, input, 1).front(), width, dimensions));
    } else {
      reply.choose(name, {{CL_KERNEL_MAX_NUM_SUB_GROUPS, sub_groups_in(ours.code->function->max_group_size, width)},
                          {CL_KERNEL_COMPILE_NUM_SUB_GROUPS, size_t{0}}});
    }
  });
}

cl_int clGetKernelSubGroupInfoKHR(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name,
                                  size_t input_size, const void* input, size_t size, void* value, size_t* size_ret) {
  return clGetKernelSubGroupInfo(kernel, device, name, input_size, input, size, value, size_ret);
}
