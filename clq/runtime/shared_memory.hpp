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
  static void* allocate(Context& context, std::size_t bytes, std::size_t alignment);
  /// Commands that were given the memory keep it until they end. Throws unless `pointer` is from `allocate`.
  static void free(const Context& context, const void* pointer);

  /// The allocation that `pointer` is in, or null.
  static Ref<SharedMemory> find(const Context& context, const void* pointer);
  /// The same, but it throws `code` if there is none.
  static Ref<SharedMemory> at(const Context& context, const void* pointer, cl_int code);

  using Storage::Storage;

  /// Throws unless the bytes end within it.
  Region region(const void* pointer, std::size_t bytes);
  void add_mapping(const Region& mapped, bool writes);
  /// Removes the newest mapping at `pointer`, and says if it was for writing. Throws if there is none.
  std::pair<Region, bool> take_mapping(const void* pointer);

 private:
  std::mutex mutex_;
  std::vector<std::pair<Region, bool>> mappings_;
};

}  // namespace clq::runtime
