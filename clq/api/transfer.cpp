#include <span>

#include "clq/api/enqueue.hpp"

using namespace clq::api;
using namespace clq::schedule;

namespace {

void transfer(Enqueue& call, Direction direction, cl_mem handle, cl_bool blocking, size_t offset, size_t size,
              const void* host) {
  const Buffer& buffer = call.buffer(handle);
  const Region region = call.region(buffer, offset, size);
  require(host != nullptr, CL_INVALID_VALUE, "the host pointer is null");
  check_host_access(buffer, direction);
  size == 0 ? call.submit(blocking) : call.submit_as(region.transfer(direction, host), blocking);
}

}  // namespace

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* host, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_READ_BUFFER, {count, wait_list, event},
                 [&](Enqueue& call) { transfer(call, Direction::download, buffer, blocking, offset, size, host); });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                            const void* host, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_WRITE_BUFFER, {count, wait_list, event},
                 [&](Enqueue& call) { transfer(call, Direction::upload, buffer, blocking, offset, size, host); });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t from, size_t to, size_t size,
                           cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_COPY_BUFFER, {count, wait_list, event}, [&](Enqueue& call) {
    const Buffer& source_buffer = call.buffer(source);
    const Region written = call.region(call.buffer(target), to, size);
    const Region read = call.region(source_buffer, from, size);
    size == 0 ? call.submit() : call.submit_as(read.copy_to(written));
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                           size_t offset, size_t size, cl_uint count, const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_FILL_BUFFER, {count, wait_list, event}, [&](Enqueue& call) {
    Fill fill = call.region(call.buffer(buffer), offset, size).fill(pattern, pattern_size);
    size == 0 ? call.submit() : call.submit_as(std::move(fill));
  });
}

// The host keeps no copy, and a device that gets undefined contents may as well keep its old ones.
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint buffer_count, const cl_mem* buffers,
                                  cl_mem_migration_flags flags, cl_uint count, const cl_event* wait_list,
                                  cl_event* event) {
  return enqueue(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, {count, wait_list, event}, [&](Enqueue& call) {
    require(buffer_count != 0 && buffers != nullptr, CL_INVALID_VALUE, "there are no buffers to migrate");
    check_migration_flags(flags);
    Marker marker{.fetches = flags == 0};
    for (cl_mem handle : std::span(buffers, buffer_count)) {
      const Buffer& object = call.object(handle);
      marker.buffers.emplace_back(marker.fetches ? &object.storage(call.queue().device) : &object.storage());
    }
    call.submit_as(std::move(marker));
  });
}
