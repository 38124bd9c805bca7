#pragma once

#include <mutex>
#include <vector>

#include "clq/runtime/mappings.hpp"
#include "clq/runtime/storage.hpp"

namespace clq::runtime {

/// A box of one memory object's bytes on one device.
struct Region {
  Storage* storage;
  schedule::Place place;
  schedule::Extent extent;

  /// A copy between these bytes and the host's.
  schedule::Transfer transfer(schedule::Direction direction, const schedule::Place& host) const {
    return {direction, place, host, extent, storage};
  }
  schedule::Transfer transfer(schedule::Direction direction, const void* host) const {
    return transfer(direction, schedule::Place{backend::address_of(host)});
  }
  /// Throws if the two overlap.
  schedule::Copy copy_to(const Region& target) const;
  /// Throws unless the pattern suits it.
  schedule::Fill fill(const void* pattern, std::size_t pattern_size) const;
};

/// A buffer, sub-buffer or image, as the program holds it. Kernels that have it as an argument keep this, but not its
/// Storage. Thread-safe.
class Buffer : public Counted, public Object<Buffer, _cl_mem, CL_INVALID_MEM_OBJECT> {
 public:
  static constexpr const char* noun = "a memory object";

  struct Description {
    cl_mem_flags flags;
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    void* host_pointer = nullptr;  ///< With CL_MEM_USE_HOST_PTR.
    Buffer* parent = nullptr;
    std::size_t offset = 0;          ///< In its parent.
    bool has_property_list = false;  ///< It was made with an empty list of properties, not a null one.
    bool uses_svm = false;
  };

  Buffer(Ref<Storage> storage, const Description& description);
  /// As clCreateBuffer and clCreateSubBuffer, with arguments that are valid.
  static Ref<Buffer> create(Context& context, cl_mem_flags flags, std::size_t bytes, void* host, bool with_properties);
  Ref<Buffer> part(cl_mem_flags its_flags, std::size_t origin, std::size_t bytes);
  /// `from`, which refuses an image too.
  static Buffer& plain(cl_mem handle, cl_int code = CL_INVALID_MEM_OBJECT);

  /// These throw if the program has released it.
  Storage& storage() const;
  Storage& storage(Device& device) const { return has_views_ ? view_on(device) : storage(); }
  Region region(Device& device, const Box& box) const;
  Context& context() const;

  /// Throws unless these bytes are its own.
  Box box(std::size_t from, std::size_t bytes) const;
  Buffer* parent() const { return parent_.get(); }
  /// Whether devices keep their copies whatever a kernel may do. On one device, kernels write to read-only buffers and
  /// get away with it.
  bool is_shared() const { return (flags & CL_MEM_READ_ONLY) != 0 && storage().is_replicated(); }

  void closed();

  const cl_mem_flags flags;
  const cl_mem_object_type type;
  const std::size_t size;
  const std::size_t offset;
  void* const host_pointer;
  const bool has_property_list;
  const bool uses_svm;
  Mappings mappings;

 protected:
  virtual Ref<Storage> make_view(Device& device) const { return storage().on(device); }

 private:
  Storage& view_on(Device& device) const;

  Context& context_;  // The storage keeps it alive.
  Ref<Storage> storage_;
  const bool has_views_;
  Retained<Buffer> parent_;
  mutable std::mutex mutex_;
  mutable std::vector<Ref<Storage>> views_;  // For each device that has used it.
};

}  // namespace clq::runtime
