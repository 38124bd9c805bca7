#pragma once

#include "backend/backend.hpp"
#include "backend/kernel_abi.hpp"

namespace clq::backend {

/// The hidden arguments for the part of `launch` that starts at work-group `first_group`.
inline abi::LaunchHeader launch_header(const Launch& launch, const std::array<std::uint64_t, 3>& first_group = {}) {
  const Range& range = launch.range;
  abi::LaunchHeader header;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    header.first_global_id[axis] = range.offset[axis] + first_group[axis] * range.local[axis];
    header.first_group[axis] = first_group[axis];
    header.global_offset[axis] = range.offset[axis];
    header.global_size[axis] = range.global[axis];
    header.group_count[axis] = range.groups(axis);
    header.group_size[axis] = range.local[axis];
  }
  header.printf_buffer = launch.printf_buffer;
  header.work_dim = range.dimensions;
  header.has_partial_groups = range.is_uniform() ? 0 : 1;
  return header;
}

}  // namespace clq::backend
