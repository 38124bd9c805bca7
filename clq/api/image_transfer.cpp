// Reading, writing, copying and filling images.

#include "clq/api/enqueue.hpp"
#include "clq/runtime/image.hpp"
#include "clq/runtime/image_format.hpp"

using namespace clq::api;
using namespace clq::schedule;

namespace {

void transfer_pixels(Enqueue& call, Direction direction, cl_mem handle, cl_bool blocking, const size_t* origin,
                     const size_t* region, size_t row_pitch, size_t slice_pitch, const void* host) {
  const Image& image = call.image(handle);
  const Box box = image.box(origin, region);
  require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null");
  Place near{clq::backend::address_of(host), choose_pitch("row", row_pitch, box.extent.width, 1, CL_INVALID_VALUE)};
  near.slice_pitch = near.row_pitch * box.extent.rows;
  // Programs pass any slice pitch for an image that has one slice, and other drivers let them.
  if (image.shape.size[2] != 1)
    near.slice_pitch = choose_pitch("slice", slice_pitch, near.slice_pitch, 1, CL_INVALID_VALUE);
  check_host_access(image, direction);
  call.submit_as(call.region(image, box).transfer(direction, near), blocking);
}

/// The bytes of a buffer that hold such a box without gaps.
Region packed_in(Enqueue& call, const Buffer& buffer, size_t offset, const Extent& extent) {
  Place place = buffer.box(offset, extent.bytes()).place;
  place.row_pitch = extent.width;
  place.slice_pitch = extent.width * extent.rows;
  return call.region(buffer, {place, extent});
}

void copy_pixels(Enqueue& call, Direction direction, cl_mem image_handle, cl_mem buffer_handle, const size_t* origin,
                 const size_t* region, size_t offset) {
  const Image& image = call.image(image_handle);
  const Buffer& buffer = call.buffer(buffer_handle);
  require(image.parent() != &buffer, CL_INVALID_MEM_OBJECT, "the image lies over that same buffer");
  const Region pixels = call.region(image, image.box(origin, region));
  const Region bytes = packed_in(call, buffer, offset, pixels.extent);
  call.submit_as(direction == Direction::upload ? bytes.copy_to(pixels) : pixels.copy_to(bytes));
}

}  // namespace

cl_int clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                          const size_t* region, size_t row_pitch, size_t slice_pitch, void* host, cl_uint count,
                          const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_READ_IMAGE, {count, wait_list, event}, [&](Enqueue& call) {
    transfer_pixels(call, Direction::download, image, blocking, origin, region, row_pitch, slice_pitch, host);
  });
}

cl_int clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                           const size_t* region, size_t row_pitch, size_t slice_pitch, const void* host, cl_uint count,
                           const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_WRITE_IMAGE, {count, wait_list, event}, [&](Enqueue& call) {
    transfer_pixels(call, Direction::upload, image, blocking, origin, region, row_pitch, slice_pitch, host);
  });
}

cl_int clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
                          const size_t* region, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_FILL_IMAGE, {count, wait_list, event}, [&](Enqueue& call) {
    const Image& ours = call.image(image);
    const Region pixels = call.region(ours, ours.box(origin, region));
    require(colour != nullptr, CL_INVALID_VALUE, "the colour is null");
    call.submit_as(pixels.fill(pixel_for(ours.shape, colour).data(), ours.shape.pixel_bytes()));
  });
}

cl_int clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* source_origin,
                          const size_t* target_origin, const size_t* region, cl_uint count, const cl_event* wait_list,
                          cl_event* event) {
  return enqueue(queue, CL_COMMAND_COPY_IMAGE, {count, wait_list, event}, [&](Enqueue& call) {
    const Image& read = call.image(source);
    const Image& written = call.image(target);
    require(read.shape.order == written.shape.order && read.shape.type == written.shape.type, CL_IMAGE_FORMAT_MISMATCH,
            "the two images have different formats");
    Region from = call.region(read, read.box(source_origin, region));
    const Region to = call.region(written, written.box(target_origin, region));
    require(from.extent.rows == to.extent.rows, CL_INVALID_VALUE,
            "several layers of a 1D array can be copied only to or from another such array");
    call.submit_as(from.copy_to(to));
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                                  const size_t* region, size_t offset, cl_uint count, const cl_event* wait_list,
                                  cl_event* event) {
  return enqueue(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, {count, wait_list, event},
                 [&](Enqueue& call) { copy_pixels(call, Direction::download, image, buffer, origin, region, offset); });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                  const size_t* origin, const size_t* region, cl_uint count, const cl_event* wait_list,
                                  cl_event* event) {
  return enqueue(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, {count, wait_list, event},
                 [&](Enqueue& call) { copy_pixels(call, Direction::upload, image, buffer, origin, region, offset); });
}
