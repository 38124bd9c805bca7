#pragma once

// The image that clq-cc makes for the host device. It is part of the program binaries that users store.
//
// An image is a Header, its Fixups, its Exports, a pool of NUL-terminated names, and then the bytes to load: code
// and constants first, and from `writable_offset` on the variables. Numbers are in the machine's byte order.

#include <cstddef>
#include <cstdint>

namespace clq::backend::host::format {

inline constexpr std::uint64_t magic = 0x31'74'73'6f'68'71'6c'63;  // "clqhost1"

/// The largest page size among the supported processors.
inline constexpr std::size_t page_size = 65536;

struct Header {
  std::uint64_t magic;
  std::uint64_t fixup_count;
  std::uint64_t export_count;
  std::uint64_t names_size;
  std::uint64_t writable_offset;  ///< A multiple of `page_size`, or past the end if there are no variables.
};

/// Stands in `Fixup::import` for the address at which the image is loaded.
inline constexpr std::uint64_t image_base = ~std::uint64_t{0};

/// The loader adds an address to the 64 bits at `offset`.
struct Fixup {
  std::uint64_t offset;
  std::uint64_t import;  ///< Where a C library function's name starts in the pool, or `image_base`.
};

/// The memory that a kernel's work-group needs besides the stack.
struct Needs {
  std::uint64_t local_bytes;        ///< The kernel's own __local variables. Dynamic local memory follows them.
  std::uint64_t frame_bytes;        ///< Private memory that is kept off the stack.
  std::uint64_t frame_alignment;    ///< A power of two, for local memory too.
  std::uint64_t frame_is_per_item;  ///< Zero if the kernel has no barrier, so that work-items share one frame.
};

struct Export {
  std::uint64_t name;    ///< Where it starts in the pool.
  std::uint64_t offset;  ///< Of a GroupFunction.
  Needs needs;
};

/// Runs every work-item of the work-group (x, y, z). `frames` lies beyond the end of `local`.
using GroupFunction = void (*)(const std::byte* block, std::byte* local, std::byte* frames, std::uint64_t x,
                               std::uint64_t y, std::uint64_t z);

}  // namespace clq::backend::host::format
