#pragma once

#include <memory>
#include <mutex>

#include "backend/cuda/driver.hpp"

namespace clq::backend::cuda {

/// Device memory whose addresses are ordinary pages on the host. Thread-safe.
///
/// A range of addresses that CUDA has reserved is kept free in the process too, so host pages can be mapped there.
class Shadows {
 public:
  Shadows(Device& device, CUdevice ordinal) : device_(device), ordinal_(ordinal) {}

  /// Null if the device cannot map memory into reserved addresses.
  std::unique_ptr<Allocation> allocate(std::size_t bytes);

 private:
  class Range;
  struct Share;

  Device& device_;
  CUdevice ordinal_;
  std::mutex mutex_;
  std::weak_ptr<Range> open_;  // Small allocations share this one, which goes with the last of them.
  std::size_t used_ = 0;
};

}  // namespace clq::backend::cuda
