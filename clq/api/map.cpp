// Mapping buffers, images and shared virtual memory. The host sees each through its mirror.

#include "clq/api/enqueue.hpp"
#include "clq/inspect/inspector.hpp"
#include "clq/runtime/image.hpp"
#include "clq/runtime/shared_memory.hpp"

using namespace clq::api;
using clq::backend::address_of;
using clq::backend::pointer_to;
using clq::inspect::Inspector;
using clq::schedule::Direction;
using clq::schedule::Place;

namespace {

void check_map_flags(cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || (flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}) == 0,
          CL_INVALID_VALUE, Hex{flags}, " is not a valid set of map flags");
}

void move_or_mark(Enqueue& call, bool moves, const Region& region, Direction direction, const Place& host) {
  if (moves && !region.storage->is_own_mirror()) {
    call.command().operation = region.transfer(direction, host);
  } else {
    call.command().operation = clq::schedule::Marker{{region.storage}};
    // A GPU that shares the host's memory must not go on before a small read has landed there.
    call.command().after_ends = region.storage->is_own_mirror() && !call.queue().device.info().is_host;
  }
}

void map(Enqueue& call, const Region& region, const Place& host, cl_map_flags flags, cl_bool blocking) {
  move_or_mark(call, flags != CL_MAP_WRITE_INVALIDATE_REGION, region, Direction::download, host);
  const RegionUse use{region, flags != CL_MAP_READ};
  call.describe("map", {&use, 1});
  if (Inspector* inspector = call.queue().context->inspector()) {
    inspector->maps(call.command(), *region.storage, pointer_to(host.address), host.end(region.extent) - host.address);
  }
  call.submit(blocking);
}

void unmap(Enqueue& call, Mappings& mappings, const void* pointer, const auto& region_of) {
  const Mapping mapping = mappings.take(pointer);
  try {
    const RegionUse written{region_of(mapping), true};
    call.describe("unmap", {&written, mapping.writes ? 1U : 0U});
    if (Inspector* inspector = call.queue().context->inspector()) {
      inspector->unmaps(call.command(), *written.region.storage, pointer);
    }
    move_or_mark(call, mapping.writes, written.region, Direction::upload, mapping.host);
    call.submit();
  } catch (...) {
    mappings.add(mapping);
    throw;
  }
}

/// `host` counts from the first byte of the mirror.
void* map_object(Enqueue& call, Buffer& object, const Box& box, Place host, cl_map_flags flags, cl_bool blocking) {
  check_map_flags(flags);
  if ((flags & CL_MAP_READ) != 0) check_host_access(object, Direction::download);
  if ((flags & ~cl_map_flags{CL_MAP_READ}) != 0) check_host_access(object, Direction::upload);
  host.address += address_of(object.storage().mirror());
  map(call, call.region(object, box), host, flags, blocking);
  object.mappings.add({box, host, flags != CL_MAP_READ});
  return pointer_to(host.address);
}

}  // namespace

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                         size_t size, cl_uint count, const cl_event* wait_list, cl_event* event, cl_int* error) {
  void* result = nullptr;
  const cl_int code = enqueue(queue, CL_COMMAND_MAP_BUFFER, {count, wait_list, event}, [&](Enqueue& call) {
    Buffer& mapped = call.buffer(buffer);
    const Box box = mapped.box(offset, size);
    require(size != 0, CL_INVALID_VALUE, "the size is 0");
    result = map_object(call, mapped, box, box.place, flags, blocking);
  });
  if (error != nullptr) *error = code;
  return result;
}

void* clEnqueueMapImage(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags,
                        const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                        cl_uint count, const cl_event* wait_list, cl_event* event, cl_int* error) {
  void* result = nullptr;
  const cl_int code = enqueue(queue, CL_COMMAND_MAP_IMAGE, {count, wait_list, event}, [&](Enqueue& call) {
    Image& mapped = call.image(image);
    const Box box = mapped.box(origin, region);
    const bool has_slices = clq::abi::has_slices(mapped.shape.geometry);
    require(row_pitch != nullptr && (slice_pitch != nullptr || !has_slices), CL_INVALID_VALUE,
            "a place for a pitch is null");
    result = map_object(call, mapped, box, mapped.in_mirror(box), flags, blocking);
    *row_pitch = mapped.mirror_pitches.row_pitch;
    if (slice_pitch != nullptr) *slice_pitch = has_slices ? mapped.mirror_pitches.slice_pitch : 0;
  });
  if (error != nullptr) *error = code;
  return result;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem object, void* pointer, cl_uint count,
                               const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_UNMAP_MEM_OBJECT, {count, wait_list, event}, [&](Enqueue& call) {
    Buffer& mapped = call.object(object);
    unmap(call, mapped.mappings, pointer, [&](const Mapping& mapping) { return call.region(mapped, mapping.box); });
  });
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                       cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_SVM_MAP, {count, wait_list, event}, [&](Enqueue& call) {
    call.queue().check_live("map or unmap");
    const clq::Ref<SharedMemory> memory = SharedMemory::at(*call.queue().context, pointer, CL_INVALID_VALUE);
    const Region region = memory->region(pointer, size);
    require(size != 0, CL_INVALID_VALUE, "the size is 0");
    check_map_flags(flags);
    map(call, region, region.place, flags, blocking);
    memory->mappings.add(
        {{{region.place.address - memory->address}, region.extent}, region.place, flags != CL_MAP_READ});
  });
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* wait_list,
                         cl_event* event) {
  return enqueue(queue, CL_COMMAND_SVM_UNMAP, {count, wait_list, event}, [&](Enqueue& call) {
    call.queue().check_live("map or unmap");
    const clq::Ref<SharedMemory> memory = SharedMemory::at(*call.queue().context, pointer, CL_INVALID_VALUE);
    unmap(call, memory->mappings, pointer,
          [&](const Mapping& mapping) { return memory->region(pointer, mapping.box.extent.width); });
  });
}
