#include "clq/runtime/shared_memory.hpp"

#include <map>
#include <shared_mutex>

namespace clq::runtime {
namespace {

struct Allocations {
  std::shared_mutex mutex;
  std::map<schedule::Address, Ref<SharedMemory>> by_address;
};

Allocations& allocations() {
  static Allocations& only = *new Allocations;
  return only;
}

}  // namespace

void* SharedMemory::allocate(Context& context, std::size_t bytes, std::size_t alignment, bool read_only) {
  const std::size_t room = padded(bytes) + (alignment > Device::base_alignment ? alignment : 0);
  Device& device = context.first();
  Reachable memory{.bytes = bytes, .owned = context.has_several() ? nullptr : device.allocate_shadowed(room)};
  memory.is_shadowed = memory.owned != nullptr;
  memory.is_coherent = !memory.is_shadowed;
  if (memory.is_coherent) memory.owned = device.backend().allocate_pinned(room);
  memory.at = memory.owned->address + -memory.owned->address % alignment;

  const Ref<SharedMemory> made = make_ref<SharedMemory>(context, std::move(memory), read_only);
  const std::lock_guard lock(allocations().mutex);
  allocations().by_address.emplace(made->address, made);
  return backend::pointer_to(made->address);
}

void SharedMemory::free(const Context& context, const void* pointer) {
  const Ref<SharedMemory> found = at(context, pointer, CL_INVALID_VALUE);  // Outlives the lock.
  const std::lock_guard lock(allocations().mutex);
  require(allocations().by_address.erase(backend::address_of(pointer)) != 0, CL_INVALID_VALUE, pointer,
          " is not the start of its allocation");
  found->note_released();
}

Ref<SharedMemory> SharedMemory::find(const Context& context, const void* pointer) {
  const schedule::Address address = backend::address_of(pointer);
  const std::shared_lock lock(allocations().mutex);
  const auto next = allocations().by_address.upper_bound(address);
  if (next == allocations().by_address.begin()) return nullptr;
  const Ref<SharedMemory>& found = std::prev(next)->second;
  return address - found->address < found->size && &found->context() == &context ? found : nullptr;
}

Ref<SharedMemory> SharedMemory::at(const Context& context, const void* pointer, cl_int code) {
  Ref<SharedMemory> found = find(context, pointer);
  require(found != nullptr, code, pointer, " is not in shared virtual memory of this context");
  return found;
}

Region SharedMemory::region(const void* pointer, std::size_t bytes) {
  const std::size_t from = backend::address_of(pointer) - address;
  require(bytes <= size - from, CL_INVALID_VALUE, "offset ", from, " + size ", bytes, " exceeds the allocation's ",
          size, " bytes");
  return {this, {address + from}, {bytes}};
}

}  // namespace clq::runtime
