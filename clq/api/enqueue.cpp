#include "clq/api/enqueue.hpp"

#include <span>

#include "clq/inspect/inspector.hpp"
#include "clq/runtime/graph.hpp"
#include "clq/runtime/image.hpp"

namespace clq::api {

Enqueue::Enqueue(cl_command_queue queue, cl_command_type type, const Events& events, const void* call_site)
    : queue_(Queue::from(queue)),
      command_(make_ref<Event>(*queue_.context, type)),
      out_(events.out),
      call_site_(call_site) {
  require((events.count == 0) == (events.wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST, "the wait list is ",
          static_cast<const void*>(events.wait_list), " and its length is ", events.count);
  const bool records = queue_.recording() != nullptr;
  if (type == CL_COMMAND_MAP_BUFFER || type == CL_COMMAND_MAP_IMAGE || type == CL_COMMAND_UNMAP_MEM_OBJECT)
    queue_.check_live("map or unmap");
  command_->edges.reserve(events.count);
  for (cl_event handle : std::span(events.wait_list, events.count)) {
    Event& event = Event::from(handle, CL_INVALID_EVENT_WAIT_LIST);
    require(&event.context == queue_.context, CL_INVALID_CONTEXT, "an event in the wait list is from another context");
    require(records ? event.queue() == &queue_ : !event.recorded, CL_INVALID_EVENT_WAIT_LIST,
            records ? "a recorded command can wait only for events of the same recording"
                    : "an event in the wait list is of a recorded command");
    command_->edges.push_back({&event, false});
  }
}

Buffer& Enqueue::own(Buffer& object) const {
  require(&object.context() == queue_.context, CL_INVALID_CONTEXT, "the buffer or image is from another context");
  return object;
}

Image& Enqueue::image(cl_mem handle) const { return static_cast<Image&>(own(Image::from(handle))); }

void Enqueue::describe(const char* label, std::span<const RegionUse> uses) {
  inspect::Inspector* const inspector = queue_.context->inspector();
  if (inspector == nullptr) return;
  std::vector<inspect::Touch> touches;
  for (const auto& [region, writes, exact] : uses) {
    touches.push_back(inspect::touch_of(*region.storage, region.place, region.extent, writes, exact));
  }
  inspector->describe(*command_, label, std::move(touches));
}

void Enqueue::prepend(schedule::Operation operation) {
  const Ref<Event> step = make_ref<Event>(*queue_.context, command_->type);
  step->operation = std::move(operation);
  step->memo = command_->memo;
  step->edges.swap(command_->edges);
  queue_.enqueue(step, {}, call_site_);
  command_->edges.push_back({step, false});
}

void Enqueue::submit(cl_bool blocking, schedule::Ordering ordering) {
  if (blocking != CL_FALSE) queue_.check_live("block");
  command_->observed.store(out_ != nullptr || blocking != CL_FALSE, std::memory_order_relaxed);
  queue_.enqueue(command_, ordering, call_site_);
  if (blocking != CL_FALSE) queue_.wait(command_);
  hand_over();
}

void Enqueue::submit(Unsettled unsettled) {
  if (queue_.recording() != nullptr) {
    queue_.record(*command_, {}, std::move(unsettled), call_site_);
    return hand_over();
  }
  if (unsettled.task || !unsettled.params.empty()) {
    command_->operation = settle(std::move(command_->operation), unsettled, *queue_.context, queue_.device);
    unsettled = {};  // The task's last owner must be the command, which destroys it before it ends.
  }
  submit();
}

void Enqueue::submit(Graph& graph) {
  command_->observed.store(out_ != nullptr, std::memory_order_relaxed);
  graph.run(queue_, command_, call_site_);
  hand_over();
}

void Enqueue::hand_over() {
  if (out_ != nullptr) *out_ = Event::hand_over(std::move(command_));
}

void check_host_access(const Buffer& buffer, schedule::Direction direction) {
  const bool writes = direction == schedule::Direction::upload;
  const cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (writes ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
  require((buffer.flags & forbidding) == 0, CL_INVALID_OPERATION, "the buffer's flags ", Hex{buffer.flags},
          " do not let the host ", writes ? "write" : "read", " it");
}

void check_migration_flags(cl_mem_migration_flags flags) {
  constexpr cl_mem_migration_flags known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require((flags & ~known) == 0, CL_INVALID_VALUE, Hex{flags}, " has bits that are not migration flags");
}

}  // namespace clq::api
