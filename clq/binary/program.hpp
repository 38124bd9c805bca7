#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace clq::binary {

enum class ArgumentKind : std::uint32_t {
  value,
  global,
  constant,
  local,
  sampler,
  // In the order of cl_mem_object_type. One that may be read is read_only, and any other write_only.
  image2d,
  image3d,
  image2d_array,
  image1d,
  image1d_array,
  image1d_buffer,
};

inline bool is_pointer(ArgumentKind kind) { return kind == ArgumentKind::global || kind == ArgumentKind::constant; }
inline bool is_image(ArgumentKind kind) { return kind >= ArgumentKind::image2d; }

/// One kernel argument: how to pass it, and what clGetKernelArgInfo says of it.
struct Argument {
  ArgumentKind kind = ArgumentKind::value;
  std::uint32_t offset = 0;     ///< From the start of the block of kernel_abi.hpp, header included.
  std::uint32_t size = 0;       ///< Bytes in the block; for a value, the size that clSetKernelArg expects.
  std::uint32_t alignment = 1;  ///< For a __local argument, that of the type it points to.
  std::string name;
  std::string type_name;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
  bool may_read = true;   ///< False only if the compiler proved that the kernel never reads through the pointer.
  bool may_write = true;  ///< Likewise for writes.

  bool operator==(const Argument&) const = default;
};

struct Kernel {
  std::string name;        ///< As the source spells it.
  std::string symbol;      ///< The entry point in `Program::code`.
  std::string attributes;  ///< CL_KERNEL_ATTRIBUTES
  std::vector<Argument> arguments;
  std::uint32_t block_size = 0;                        ///< Where the last argument, or else the header, ends.
  std::array<std::uint32_t, 3> required_group_size{};  ///< Zeros without reqd_work_group_size.
  std::uint32_t local_bytes = 0;                       ///< __local variables that the kernel declares itself.
  bool prints = false;
  bool allows_partial_groups = false;  ///< It may be launched with non-uniform work-groups.

  bool operator==(const Kernel&) const = default;
};

/// One printf call. A %s argument is stored as a 64-bit index into `Program::strings`.
struct PrintfFormat {
  std::string text;
  std::vector<std::uint32_t> argument_sizes;  ///< Before padding; a vector of three takes the room of four.

  bool operator==(const PrintfFormat&) const = default;
};

enum class ProgramKind : std::uint32_t { object, library, executable };

/// What clq-cc makes, and what a stored program binary holds.
struct Program {
  ProgramKind kind = ProgramKind::executable;
  std::string target;  ///< "sm_90" and the like, or "host-x86_64" and the like.
  std::string code;    ///< An executable's PTX or host image; LLVM bitcode otherwise.
  std::vector<Kernel> kernels;
  std::vector<PrintfFormat> formats;
  std::vector<std::string> strings;
  std::uint64_t global_bytes = 0;  ///< An executable's program-scope variables in global memory.

  bool operator==(const Program&) const = default;
};

/// Says why some bytes are not what they should hold.
struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The versioned, checksummed container that users store.
std::string encode(const Program& program);

/// Throws FormatError for a container that is truncated, altered, foreign or inconsistent.
Program decode_program(std::string_view container);

}  // namespace clq::binary
