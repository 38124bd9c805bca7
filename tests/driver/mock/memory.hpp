#pragma once

#include <sys/mman.h>

#include <iterator>
#include <map>
#include <set>

#include "handles.hpp"

namespace mock {

/// Device memory and pinned memory, all of it on the host.
///
/// The pool is as stingy as the documentation allows. A freed block serves only a request that it can hold, and is
/// given back only by a trim after its stream was synchronised.
class Memory {
 public:
  // Arrays, since kinds are compared by address, and a literal's differs from file to file.
  static constexpr char plain[] = "plain block";
  static constexpr char pooled[] = "pool block";
  static constexpr char pinned[] = "pinned block";

  struct Block {
    CUdeviceptr start;
    std::size_t size;
    const char* kind;
  };

  /// For code, graphs and stacks too.
  void need(std::size_t bytes) const { refuse_unless(used_ + bytes <= control.memory, CUDA_ERROR_OUT_OF_MEMORY); }

  CUdeviceptr allocate(std::size_t bytes, const char* kind) {
    demand(bytes != 0, "the size is 0");
    if (kind == pinned) {
      control.pinned.insert(bytes);
    } else if (kind == plain || (!reuse(unsettled_, bytes) && !reuse(settled_, bytes))) {
      need(bytes);
      used_ += bytes;
    }
    void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    demand(pages != MAP_FAILED, "the host has no memory left");
    const auto start = reinterpret_cast<CUdeviceptr>(pages);
    blocks_[start] = {start, bytes, kind};
    ++control.live[kind];
    return start;
  }

  void free(CUdeviceptr start, const char* kind) {
    const auto block = blocks_.extract(start);
    demand(block && block.mapped().kind == kind, "the address is not that of a live ", kind);
    const std::size_t bytes = block.mapped().size;
    munmap(reinterpret_cast<void*>(start), bytes);
    --control.live[kind];
    if (kind == pinned) control.pinned.erase(control.pinned.find(bytes));
    if (kind == pooled) unsettled_.insert(bytes);
    if (kind == plain) used_ -= bytes;
  }

  void settle_pool() { settled_.merge(unsettled_); }

  void trim_pool() {
    for (const std::size_t bytes : std::exchange(settled_, {})) used_ -= bytes;
  }

  const Block* find(CUdeviceptr address) const {
    const auto next = blocks_.upper_bound(address);
    if (next == blocks_.begin()) return nullptr;
    const Block& block = std::prev(next)->second;
    return address - block.start < block.size ? &block : nullptr;
  }

  /// A range that the device is to touch. The driver would take ordinary memory for a copy, but block the caller.
  std::byte* reach(CUdeviceptr address, std::size_t bytes) const {
    for (const auto& [start, memory] : mapped) {
      if (address - start < find(memory)->size) return reach(memory + (address - start), bytes);
    }
    const Block* const block = find(address);
    demand(block != nullptr && bytes <= block->start + block->size - address,
           "the device touches a range that is not within one live allocation");
    return reinterpret_cast<std::byte*>(address);
  }

  std::map<CUdeviceptr, CUdeviceptr> mapped;  ///< The block behind each reserved range.

 private:
  static bool reuse(std::multiset<std::size_t>& freed, std::size_t bytes) {
    const auto found = freed.lower_bound(bytes);
    if (found == freed.end()) return false;
    if (const std::size_t rest = freed.extract(found).value() - bytes; rest != 0) freed.insert(rest);
    return true;
  }

  std::map<CUdeviceptr, Block> blocks_;
  std::size_t used_ = 0;
  std::multiset<std::size_t> unsettled_;  // Freed into the pool since its stream was last synchronised.
  std::multiset<std::size_t> settled_;
};

}  // namespace mock
