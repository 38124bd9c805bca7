#include "backend/cuda/kernel_call.hpp"

#include <algorithm>
#include <cstring>

#include "backend/launch_header.hpp"

namespace clq::backend::cuda {
namespace {

/// The widest unit that divides all of the numbers that were or-ed into `bits`.
std::uint64_t unit_for(std::uint64_t bits) {
  if (bits % 16 == 0) return 16;
  return bits % 4 == 0 ? 4 : 1;
}

}  // namespace

KernelCall::KernelCall(const Launch& launch, const std::array<std::uint64_t, 3>& first_group) {
  set(launch, first_group);
}

KernelCall::KernelCall(const Work& work, const Builtins& builtins) {
  parameters_.function = builtins.function_for(work)->handle;
  if (const auto* launch = std::get_if<Launch>(&work)) {
    set(*launch, {});
  } else if (const auto* copy = std::get_if<Copy>(&work)) {
    set(*copy);
  } else {
    set(std::get<Fill>(work));
  }
}

void KernelCall::set(const Launch& launch, const std::array<std::uint64_t, 3>& first_group) {
  const abi::LaunchHeader header = launch_header(launch, first_group);
  const auto& function = *static_cast<const CudaFunction*>(launch.function);
  parameters_.function = function.handle;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    parameters_.grid[axis] = std::min(header.group_count[axis] - first_group[axis], max_grid[axis]);
  }
  parameters_.block = launch.range.local;
  parameters_.local_bytes = launch.local_bytes;
  if (!function.foreign) append(&header, sizeof header);
  append(launch.arguments.data(), launch.arguments.size());
}

void KernelCall::set(const Copy& copy) {
  const std::uint64_t unit = unit_for(copy.to.address | copy.from.address | copy.extent.width);
  const std::uint64_t arguments[] = {copy.to.address, copy.from.address, copy.extent.width, unit};
  spread_over(copy.extent.width / unit);
  append(arguments, sizeof arguments);
}

void KernelCall::set(const Fill& fill) {
  const std::uint64_t unit = unit_for(fill.to.address | fill.extent.width);
  const std::uint64_t arguments[] = {fill.to.address, fill.extent.width, unit};
  spread_over(fill.extent.width / unit);
  while (size_ < max_pattern_size) append(fill.pattern.data(), fill.pattern.size());
  append(arguments, sizeof arguments);
}

void KernelCall::spread_over(std::size_t units) {
  constexpr unsigned width = 256;
  constexpr std::size_t most_groups = 16384;
  parameters_.grid = {static_cast<unsigned>(std::clamp<std::size_t>((units + width - 1) / width, 1, most_groups)), 1,
                      1};
  parameters_.block = {width, 1, 1};
  parameters_.local_bytes = 0;
}

void KernelCall::append(const void* bytes, std::size_t size) {
  std::copy_n(static_cast<const std::byte*>(bytes), size, parameters_.bytes.data() + size_);
  size_ += size;
}

void KernelCall::launch(CUstream stream) {
  const auto& [function, grid, block, local_bytes, bytes] = parameters_;
  CLQ_CUDA_CALL(cuLaunchKernel, function, grid[0], grid[1], grid[2], block[0], block[1], block[2], local_bytes, stream,
                nullptr, extra());
}

CUDA_KERNEL_NODE_PARAMS KernelCall::node() {
  const auto& [function, grid, block, local_bytes, bytes] = parameters_;
  return {.func = function,
          .gridDimX = grid[0],
          .gridDimY = grid[1],
          .gridDimZ = grid[2],
          .blockDimX = block[0],
          .blockDimY = block[1],
          .blockDimZ = block[2],
          .sharedMemBytes = static_cast<unsigned>(local_bytes),
          .extra = extra()};
}

std::span<const std::byte> KernelCall::identity() const {
  static_assert(std::has_unique_object_representations_v<Parameters>);
  return {reinterpret_cast<const std::byte*>(&parameters_), offsetof(Parameters, bytes) + size_};
}

}  // namespace clq::backend::cuda
