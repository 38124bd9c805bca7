#pragma once

// How a compiled kernel is called, on every device. Stored program binaries depend on all of it: a change here
// needs a new container format version, and the old convention must go on working.
//
// A kernel receives one block of bytes: a LaunchHeader, then each argument at the offset that the program binary
// records for it. A buffer is its 64-bit address (0 for a null buffer). A __local argument is a 32-bit offset into
// the launch's dynamic local memory, whose start is aligned to `local_alignment`. Other arguments are their bytes.

#include <cstddef>
#include <cstdint>

namespace clq::abi {

/// The hidden arguments. One NDRange may be split into several launches, since CUDA bounds its grids.
/// Unused dimensions hold an offset of 0 and sizes of 1. Where `group_size` does not divide `global_size`, the last
/// work-group is partial. It is launched like the others, and the kernel leaves out the work-items that it lacks.
struct LaunchHeader {
  std::uint64_t first_global_id[3];  ///< get_global_id of this launch's first work-item.
  std::uint64_t first_group[3];      ///< get_group_id of this launch's first work-group.
  std::uint64_t global_offset[3];    ///< get_global_offset
  std::uint64_t global_size[3];      ///< get_global_size
  std::uint64_t group_count[3];      ///< get_num_groups
  std::uint64_t printf_buffer;       ///< Address of a PrintfHeader; 0 if the kernel does not print.
  std::uint32_t group_size[3];       ///< get_enqueued_local_size
  std::uint16_t work_dim;            ///< get_work_dim
  std::uint16_t has_partial_groups;  ///< Only ever 1 for a kernel that allows them, and so for none of format 1.
};
static_assert(sizeof(LaunchHeader) == 144);

/// A kernel for this GPU architecture or a later one executes `griddepcontrol.wait` before it touches memory, so its
/// launch may overlap the end of the kernel before it.
inline constexpr unsigned waiting_architecture = 90;

/// CUDA's bound on a kernel's parameters, header included.
inline constexpr std::size_t max_block_size = 4096;

/// The alignment of the widest OpenCL C type, long16.
inline constexpr std::size_t local_alignment = 128;

/// Starts the printf buffer, and is followed by `capacity` bytes for records. A call reserves its record with one
/// atomic add to `used`, and returns -1 without writing a record if that would pass `capacity`; the call that
/// straddles the end lowers `capacity` to where its record would have begun. So whole records fill exactly the first
/// min(used, capacity) bytes. A record is the 64-bit index of its format, then each argument padded to 8 bytes.
struct PrintfHeader {
  std::uint64_t used;
  std::uint64_t capacity;
};

}  // namespace clq::abi
