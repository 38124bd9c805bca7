#include <algorithm>
#include <cfenv>
#include <cstring>
#include <limits>
#include <memory>
#include <new>

#include "backend/host/code/image.hpp"
#include "backend/kernel_abi.hpp"

namespace clq::backend::host {
namespace {

/// A work-group's local memory and then its frames, uninitialised. There is a gap between them, so that a pointer to
/// the end of one is not in the other.
class Scratch {
 public:
  Scratch(const format::Needs& needs, std::size_t dynamic_local_bytes, std::size_t items) {
    constexpr std::size_t largest = std::numeric_limits<std::size_t>::max() / 8;
    const std::size_t count = needs.frame_is_per_item != 0 ? items : 1;
    const std::size_t alignment = needs.frame_alignment;
    if (std::max(needs.local_bytes, alignment) > largest || needs.frame_bytes > largest / count) throw std::bad_alloc();
    frames_offset_ = ((needs.local_bytes + dynamic_local_bytes) / alignment + 1) * alignment;
    const std::size_t size = frames_offset_ + count * needs.frame_bytes;
    std::size_t room = size + alignment;
    storage_ = std::make_unique_for_overwrite<std::byte[]>(room);
    void* start = storage_.get();
    local_ = static_cast<std::byte*>(std::align(alignment, size, start, room));
  }

  std::byte* local() const { return local_; }
  std::byte* frames() const { return local_ + frames_offset_; }

 private:
  std::unique_ptr<std::byte[]> storage_;
  std::byte* local_ = nullptr;
  std::size_t frames_offset_ = 0;
};

/// Kernels round to nearest, keep subnormals and never trap, whatever modes the thread inherited from the program.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    ::fegetmode(&saved_);
    ::fesetmode(FE_DFL_MODE);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { ::fesetmode(&saved_); }

 private:
  femode_t saved_{};
};

}  // namespace

// Clang's check of indirect calls reads a signature in front of the function, where an image has none.
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
void run_groups(Entry entry, const std::byte* block, std::size_t dynamic_local_bytes, std::uint64_t first,
                std::uint64_t count) {
  abi::LaunchHeader header{};
  std::memcpy(&header, block, sizeof header);
  const std::size_t items = std::size_t{header.group_size[0]} * header.group_size[1] * header.group_size[2];
  const Scratch scratch(entry.needs, dynamic_local_bytes, items);
  const DefaultFloatModes modes;

  const auto run = reinterpret_cast<format::GroupFunction>(const_cast<void*>(entry.address));
  const std::uint64_t width = header.group_count[0];
  const std::uint64_t height = header.group_count[1];
  for (std::uint64_t group = first; group != first + count; ++group) {
    const std::uint64_t row = group / width;
    run(block, scratch.local(), scratch.frames(), group % width, row % height, row / height);
  }
}

}  // namespace clq::backend::host
