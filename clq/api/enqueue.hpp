#pragma once

#include <span>

#include "clq/api/entry.hpp"
#include "clq/runtime/buffer.hpp"
#include "clq/runtime/queue.hpp"

namespace clq::runtime {
class Graph;
class Image;
}  // namespace clq::runtime

namespace clq::api {

/// The last three arguments of a clEnqueue* call.
struct Events {
  cl_uint count;
  const cl_event* wait_list;
  cl_event* out;
};

/// What a command does to a buffer, as the program sees it.
struct RegionUse {
  Region region;
  bool writes;
  bool exact = true;  ///< Otherwise it may leave any part alone.
};

/// One clEnqueue* call: its queue and wait list, checked, and the command that it builds.
class Enqueue {
 public:
  Enqueue(cl_command_queue queue, cl_command_type type, const Events& events, const void* call_site);

  Queue& queue() const { return queue_; }
  Event& command() const { return *command_; }
  /// These check that it is of the queue's context, and a buffer, an image, or either.
  Buffer& buffer(cl_mem handle) const { return own(Buffer::plain(handle)); }
  Image& image(cl_mem handle) const;
  Buffer& object(cl_mem handle) const { return own(Buffer::from(handle)); }
  /// Bytes of an object, on the queue's device.
  Region region(const Buffer& object, const Box& box) const { return object.region(queue_.device, box); }
  Region region(const Buffer& buffer, std::size_t offset, std::size_t bytes) const {
    return region(buffer, buffer.box(offset, bytes));
  }

  /// For the inspector, where the operation does not show what the command means. It holds for prepended steps too.
  void describe(const char* label, std::span<const RegionUse> uses);
  /// Enqueues a step that the command will follow instead of what it has followed so far.
  void prepend(schedule::Operation operation);
  /// Enqueues the command, waits for it if `blocking`, and gives the program its event.
  void submit(cl_bool blocking = CL_FALSE, schedule::Ordering ordering = {});
  /// The same for a command with params, or a task.
  void submit(Unsettled unsettled);
  /// The same for the end of a run of `graph`.
  void submit(Graph& graph);

  template <class Operation>
  void submit_as(Operation operation, cl_bool blocking = CL_FALSE) {
    command_->operation = std::move(operation);
    submit(blocking);
  }

 private:
  Buffer& own(Buffer& object) const;
  void hand_over();

  Queue& queue_;
  Ref<Event> command_;
  cl_event* out_;
  const void* call_site_;
};

/// `guarded`, for a body that takes an Enqueue. The default arguments are evaluated in the entry point.
template <class Body>
cl_int enqueue(cl_command_queue queue, cl_command_type type, const Events& events, Body body,
               const char* call = __builtin_FUNCTION(), const void* call_site = __builtin_return_address(0)) noexcept {
  return guarded(
      [&] {
        Enqueue started(queue, type, events, call_site);
        body(started);
      },
      call);
}

/// Throws unless the buffer's flags let the host read it, or write it.
void check_host_access(const Buffer& buffer, schedule::Direction direction);
void check_migration_flags(cl_mem_migration_flags flags);

}  // namespace clq::api
