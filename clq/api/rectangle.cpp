#include "clq/api/enqueue.hpp"
#include "clq/runtime/box.hpp"

using namespace clq::api;
using namespace clq::schedule;

namespace {

/// One side of a rectangular copy, as the program gives it.
struct Side {
  const size_t* origin;
  size_t row_pitch;
  size_t slice_pitch;
};

/// a * b + c
size_t multiply_add(size_t a, size_t b, size_t c) {
  size_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), CL_INVALID_VALUE, a,
          " * ", b, " + ", c, " does not fit in a size_t");
  return result;
}

Extent checked_extent(const size_t* region) {
  require(region != nullptr, CL_INVALID_VALUE, "the region is null");
  require(region[0] != 0 && region[1] != 0 && region[2] != 0, CL_INVALID_VALUE, "the region ", region[0], " x ",
          region[1], " x ", region[2], " is empty");
  return {region[0], region[1], region[2]};
}

/// The side's pitches, with the offset of its first byte as the address. It must end within `limit` bytes.
Place locate(const Side& side, const Extent& extent, size_t limit) {
  require(side.origin != nullptr, CL_INVALID_VALUE, "an origin is null");
  const size_t row_pitch = side.row_pitch != 0 ? side.row_pitch : extent.width;
  require(row_pitch >= extent.width, CL_INVALID_VALUE, "row pitch ", row_pitch, " is less than the width ",
          extent.width);
  const size_t least = multiply_add(extent.rows, row_pitch, 0);
  const size_t slice_pitch = side.slice_pitch != 0 ? side.slice_pitch : least;
  require(slice_pitch >= least && slice_pitch % row_pitch == 0, CL_INVALID_VALUE, "slice pitch ", slice_pitch,
          " must be a multiple of row pitch ", row_pitch, ", and at least ", least);

  const auto offset = [&](size_t column, size_t row, size_t slice) {
    return multiply_add(slice, slice_pitch, multiply_add(row, row_pitch, column));
  };
  const size_t begin = offset(side.origin[0], side.origin[1], side.origin[2]);
  const size_t end = multiply_add(1, begin, offset(extent.width, extent.rows - 1, extent.slices - 1));
  require(end <= limit, CL_INVALID_VALUE, "the region ends at byte ", end, " of the buffer's ", limit);
  return {begin, row_pitch, slice_pitch};
}

Region locate(const Enqueue& call, const Side& side, const Extent& extent, const Buffer& buffer) {
  return call.region(buffer, {locate(side, extent, buffer.size), extent});
}

void transfer(Enqueue& call, Direction direction, cl_mem handle, cl_bool blocking, const Side& in_buffer,
              const Side& in_host, const size_t* region, const void* host) {
  const Buffer& buffer = call.buffer(handle);
  const Extent extent = checked_extent(region);
  require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null");
  Place near = locate(in_host, extent, SIZE_MAX);
  near.address += clq::backend::address_of(host);
  const Region far = locate(call, in_buffer, extent, buffer);
  const clq::backend::Copy box = simplify({far.place, near, extent});
  check_host_access(buffer, direction);
  call.submit_as(Transfer{direction, box.to, box.from, box.extent, far.storage}, blocking);
}

}  // namespace

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* buffer_origin,
                               const size_t* host_origin, const size_t* region, size_t buffer_row_pitch,
                               size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch, void* host,
                               cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_READ_BUFFER_RECT, {count, wait_list, event}, [&](Enqueue& call) {
    transfer(call, Direction::download, buffer, blocking, {buffer_origin, buffer_row_pitch, buffer_slice_pitch},
             {host_origin, host_row_pitch, host_slice_pitch}, region, host);
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, const size_t* buffer_origin,
                                const size_t* host_origin, const size_t* region, size_t buffer_row_pitch,
                                size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                                const void* host, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_WRITE_BUFFER_RECT, {count, wait_list, event}, [&](Enqueue& call) {
    transfer(call, Direction::upload, buffer, blocking, {buffer_origin, buffer_row_pitch, buffer_slice_pitch},
             {host_origin, host_row_pitch, host_slice_pitch}, region, host);
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* source_origin,
                               const size_t* target_origin, const size_t* region, size_t source_row_pitch,
                               size_t source_slice_pitch, size_t target_row_pitch, size_t target_slice_pitch,
                               cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_COPY_BUFFER_RECT, {count, wait_list, event}, [&](Enqueue& call) {
    const Buffer& read = call.buffer(source);
    const Buffer& written = call.buffer(target);
    const Extent extent = checked_extent(region);
    const Region from = locate(call, {source_origin, source_row_pitch, source_slice_pitch}, extent, read);
    const Region to = locate(call, {target_origin, target_row_pitch, target_slice_pitch}, extent, written);
    const bool alike = from.place.row_pitch == to.place.row_pitch && from.place.slice_pitch == to.place.slice_pitch;
    require(source != target || alike, CL_INVALID_VALUE,
            "a copy within one buffer must have the same pitches on both sides");
    Copy copy = from.copy_to(to);
    copy.box = simplify(copy.box);
    call.submit_as(std::move(copy));
  });
}
