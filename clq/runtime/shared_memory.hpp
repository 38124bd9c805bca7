#pragma once

// Coarse-grained shared virtual memory. All of this is thread-safe.
//
// For one GPU it is device memory, whose addresses are pages of their own on the host, and a map copies between the
// two. Otherwise it is host memory that the devices reach.

#include "clq/runtime/buffer.hpp"

namespace clq::runtime {

class SharedMemory : public Storage {
 public:
  /// `alignment` is a power of two.
  static void* allocate(Context& context, std::size_t bytes, std::size_t alignment, bool read_only);
  /// Commands that were given the memory keep it until they end. Throws unless `pointer` is from `allocate`.
  static void free(const Context& context, const void* pointer);

  /// The allocation that `pointer` is in, or null.
  static Ref<SharedMemory> find(const Context& context, const void* pointer);
  /// The same, but it throws `code` if there is none.
  static Ref<SharedMemory> at(const Context& context, const void* pointer, cl_int code);

  SharedMemory(Context& context, Reachable memory, bool read_only)
      : Storage(context, std::move(memory)), is_read_only(read_only) {}

  /// Throws unless the bytes end within it.
  Region region(const void* pointer, std::size_t bytes);

  const bool is_read_only;  ///< For kernels.
  Mappings mappings;
};

}  // namespace clq::runtime
