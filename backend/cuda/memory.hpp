#pragma once

#include <memory>

#include "backend/cuda/driver.hpp"
#include "backend/cuda/slabs.hpp"

namespace clq::backend::cuda {

/// A device's memory: slabs for small buffers, and for the rest a stream-ordered pool of our own, whose free does not
/// wait, or plain allocations where the device has no pools. Thread-safe.
class Heap {
 public:
  Heap(Device& device, CUdevice ordinal);

  std::unique_ptr<Allocation> allocate(std::size_t bytes);
  void trim() noexcept;
  /// Lets a peer reach the pool.
  bool open_to(CUdevice peer) noexcept;

 private:
  struct Block;

  Device& device_;
  Slabs slabs_;
  OwnedStream stream_;  // Never gets work, so what is ordered on it takes effect at once.
  Owned<CUmemoryPool, &Driver::cuMemPoolDestroy> pool_;
};

std::unique_ptr<Allocation> allocate_pinned(Device& device, std::size_t bytes);

/// Whether the range lies within one piece of pinned or managed memory.
bool is_pinned(Address begin, Address end);
/// The same, or within one piece of the device's own.
bool is_usable(Address begin, Address end, CUdevice ordinal);

}  // namespace clq::backend::cuda
