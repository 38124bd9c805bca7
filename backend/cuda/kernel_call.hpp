#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "backend/cuda/builtins.hpp"
#include "backend/kernel_abi.hpp"

namespace clq::backend::cuda {

inline constexpr std::array<std::uint64_t, 3> max_grid{0x7fffffff, 65535, 65535};

/// One piece of work, as the driver wants a kernel launch.
class KernelCall {
 public:
  /// The part of `launch` from `first_group` on that fits in one grid.
  KernelCall(const Launch& launch, const std::array<std::uint64_t, 3>& first_group);
  /// A launch that fits in one grid, or a plain copy or fill.
  KernelCall(const Work& work, const Builtins& builtins);
  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;

  void launch(CUstream stream);
  /// Points into this object.
  CUDA_KERNEL_NODE_PARAMS node();
  /// Equal for two calls if they do the same.
  std::span<const std::byte> identity() const;

 private:
  void set(const Launch& launch, const std::array<std::uint64_t, 3>& first_group);
  void set(const Copy& copy);
  void set(const Fill& fill);
  void spread_over(std::size_t units);
  void append(const void* bytes, std::size_t size);
  void** extra() { return size_ != 0 ? extra_.data() : nullptr; }

  struct Parameters {
    CUfunction function;
    std::array<unsigned, 3> grid;
    std::array<unsigned, 3> block;
    std::size_t local_bytes;
    std::array<std::byte, abi::max_block_size> bytes;
  };

  std::size_t size_ = 0;
  Parameters parameters_;  // Only the first `size_` of its bytes are ever set.
  std::array<void*, 5> extra_{CU_LAUNCH_PARAM_BUFFER_POINTER, parameters_.bytes.data(), CU_LAUNCH_PARAM_BUFFER_SIZE,
                              &size_, CU_LAUNCH_PARAM_END};
};

}  // namespace clq::backend::cuda
