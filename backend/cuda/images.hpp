#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "backend/cuda/module.hpp"

namespace clq::backend::cuda {

/// A device's images, as CUDA arrays behind tiled addresses. Thread-safe.
class Images {
 public:
  explicit Images(Device& device) : device_(device) {}

  std::unique_ptr<Allocation> allocate(const abi::Image& shape);
  std::unique_ptr<Resource> bind(abi::Image& image);

 private:
  /// Loaded for the first image, so that other programs start no slower.
  CUfunction fill_kernel();

  Device& device_;
  std::mutex mutex_;
  std::optional<CudaModule> module_;
  CUfunction fill_ = nullptr;
};

/// A box as the driver takes it. Either side may be tiled, and the others' slice pitches are multiples of their rows'.
CUDA_MEMCPY3D driver_copy(const Copy& copy);
/// The boxes that make up a run of bytes with a tiled side.
std::vector<CUDA_MEMCPY3D> tiled_run(Address to, Address from, std::size_t bytes);
/// Its pattern is one pixel.
void launch_tiled_fill(const Fill& fill, CUstream stream);

}  // namespace clq::backend::cuda
