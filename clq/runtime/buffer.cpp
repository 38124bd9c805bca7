#include "clq/runtime/buffer.hpp"

#include <algorithm>
#include <bit>

#include "clq/runtime/box.hpp"
#include "clq/runtime/queue.hpp"
#include "clq/runtime/shared_memory.hpp"

namespace clq::runtime {

schedule::Copy Region::copy_to(const Region& target) const {
  require(!overlap(target.place, place, extent), CL_MEM_COPY_OVERLAP, "source and target overlap");
  return {{target.place, place, extent}, storage, target.storage};
}

schedule::Fill Region::fill(const void* pattern, std::size_t pattern_size) const {
  require(pattern != nullptr, CL_INVALID_VALUE, "the pattern is null");
  require(std::has_single_bit(pattern_size) && pattern_size <= backend::max_pattern_size, CL_INVALID_VALUE,
          "pattern size ", pattern_size, " is not a power of two up to 128");
  const std::size_t from = place.address - storage->address;
  require((from | extent.width) % pattern_size == 0, CL_INVALID_VALUE, "offset ", from, " and size ", extent.width,
          " must be multiples of the pattern's ", pattern_size, " bytes");
  schedule::Fill made{place, extent, storage, pattern_size};
  std::copy_n(static_cast<const std::byte*>(pattern), pattern_size, made.pattern.begin());
  return made;
}

Buffer::Buffer(Ref<Storage> storage, const Description& description)
    : flags(description.flags),
      type(description.type),
      size(storage->size),
      offset(description.offset),
      host_pointer(description.host_pointer),
      has_property_list(description.has_property_list),
      uses_svm(description.uses_svm),
      context_(storage->context()),
      storage_(std::move(storage)),
      has_views_(storage_->is_replicated() || type != CL_MEM_OBJECT_BUFFER),
      parent_(description.parent != nullptr ? Retained<Buffer>(*description.parent) : Retained<Buffer>()) {}

Ref<Buffer> Buffer::create(Context& context, cl_mem_flags flags, std::size_t bytes, void* host, bool with_properties) {
  Description description{.flags = flags, .has_property_list = with_properties};
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) {
    description.host_pointer = host;
    if (const Ref<SharedMemory> shared = SharedMemory::find(context, host)) {
      const std::size_t origin = backend::address_of(host) - shared->address;
      require(bytes <= shared->size - origin, CL_INVALID_BUFFER_SIZE, "size ", bytes,
              " goes past the shared virtual memory at ", static_cast<const void*>(host));
      description.uses_svm = true;
      return make_ref<Buffer>(make_ref<Storage>(shared, origin, bytes), description);
    }
  }
  Ref<Buffer> buffer = make_ref<Buffer>(make_ref<Storage>(context, flags, bytes, host), description);
  if (host == nullptr || backend::address_of(host) == buffer->storage_->address) return buffer;
  Device& device = context.first();
  transfer_now(context, device,
               buffer->region(device, buffer->box(0, bytes)).transfer(schedule::Direction::upload, host));
  return buffer;
}

Ref<Buffer> Buffer::part(cl_mem_flags its_flags, std::size_t origin, std::size_t bytes) {
  void* const host = host_pointer != nullptr ? static_cast<std::byte*>(host_pointer) + origin : nullptr;
  return make_ref<Buffer>(
      make_ref<Storage>(&storage(), origin, bytes),
      Description{.flags = its_flags, .host_pointer = host, .parent = this, .offset = origin, .uses_svm = uses_svm});
}

Buffer& Buffer::plain(cl_mem handle, cl_int code) {
  Buffer& object = from(handle, code);
  require(object.type == CL_MEM_OBJECT_BUFFER, code, "an image is given in the place of a buffer");
  return object;
}

Storage& Buffer::storage() const {
  require(storage_ != nullptr, CL_INVALID_MEM_OBJECT, "the buffer has been released");
  return *storage_;
}

Context& Buffer::context() const {
  storage();
  return context_;
}

Storage& Buffer::view_on(Device& device) const {
  const std::lock_guard lock(mutex_);
  views_.resize(context().devices.size());
  Ref<Storage>& view = views_[context_.index_of(device)];
  if (!view) view = make_view(device);
  return *view;
}

Box Buffer::box(std::size_t from, std::size_t bytes) const {
  require(from <= size && bytes <= size - from, CL_INVALID_VALUE, "offset ", from, " + size ", bytes,
          " exceeds the buffer's ", size, " bytes");
  return {{from}, {bytes}};
}

Region Buffer::region(Device& device, const Box& box) const {
  Region found{&storage(device), box.place, box.extent};
  found.place.address += found.storage->address;
  return found;
}

void Buffer::closed() {
  if (storage_) storage_->note_released();
  views_.clear();
  storage_.reset();
  parent_ = {};
}

}  // namespace clq::runtime
