#include "clq/api/command_buffer.hpp"

#include <algorithm>
#include <mutex>
#include <span>

#include "clq/api/enqueue.hpp"
#include "clq/runtime/graph.hpp"

namespace clq::api::command_buffer {
namespace {

using Handle = _cl_command_buffer_khr*;
using Property = cl_ulong;
using SyncPoint = cl_uint;

enum : cl_int { invalid_command_buffer = -1138, invalid_sync_point_wait_list = -1139 };
enum : cl_uint {
  flags_property = 0x1293,
  queues_query,
  queue_count_query,
  references_query,
  state_query,
  properties_query,
  context_query
};
enum : cl_uint { recording_state, executable_state };
constexpr cl_command_type command_type = 0x12A8;

/// The first and the last arguments of every clCommand* call.
struct Request {
  cl_command_queue queue;
  const Property* properties;
  cl_uint count;
  const SyncPoint* wait_list;
  SyncPoint* point;
  void* mutable_handle;
};

/// A recording queue, and then its graph. A sync point is the number of a recorded event. `mutex_` guards them all.
class CommandBuffer : public Counted, public Object<CommandBuffer, _cl_command_buffer_khr, invalid_command_buffer> {
 public:
  static constexpr const char* noun = "a command buffer";

  CommandBuffer(Queue& its_queue, std::vector<Property> given)
      : queue(its_queue), properties(std::move(given)), recorder_(*Queue::recorder(its_queue)) {}

  /// `call` is an ordinary enqueue, which does the rest of the checking.
  void record(const Request& request,
              const std::function<cl_int(cl_command_queue, cl_uint, const cl_event*, cl_event*)>& call) {
    require(request.queue == nullptr, CL_INVALID_COMMAND_QUEUE,
            "a command buffer has one queue, so a command names none");
    require(request.properties == nullptr || *request.properties == 0, CL_INVALID_VALUE,
            "clq has no command properties");
    require(request.mutable_handle == nullptr, CL_INVALID_VALUE, "clq has no mutable commands");
    require((request.count == 0) == (request.wait_list == nullptr), invalid_sync_point_wait_list, "the wait list is ",
            static_cast<const void*>(request.wait_list), " and its length is ", request.count);
    const std::lock_guard lock(mutex_);
    require(!graph_, CL_INVALID_OPERATION, "the command buffer has been finalized");
    std::vector<cl_event> events;
    for (const SyncPoint point : std::span(request.wait_list, request.count)) {
      require(point != 0 && point <= events_.size(), invalid_sync_point_wait_list, point, " is not a sync point");
      events.push_back(events_[point - 1]->handle());
    }
    cl_event event = nullptr;
    const cl_int code = call(recorder_->handle(), request.count, events.empty() ? nullptr : events.data(), &event);
    if (code != CL_SUCCESS) refuse(code, std::string(clGetLastErrorCLQ(nullptr)));
    events_.emplace_back(&Event::from(event))->release();
    if (request.point != nullptr) *request.point = events_.size();
  }

  void finalize() {
    const std::lock_guard lock(mutex_);
    graph_ = make_ref<Graph>(*recorder_.get());
    events_ = {};
  }

  /// Null until it is finalized.
  Ref<Graph> graph() {
    const std::lock_guard lock(mutex_);
    return graph_;
  }

  const Retained<Queue> queue;
  const std::vector<Property> properties;

 private:
  std::mutex mutex_;
  Retained<Queue> recorder_;
  std::vector<Ref<Event>> events_;
  Ref<Graph> graph_;
};

Handle create(cl_uint count, const cl_command_queue* queues, const Property* properties, cl_int* error) {
  return guarded(
      error,
      [&] {
        require(count == 1 && queues != nullptr, CL_INVALID_VALUE, "a command buffer has exactly one queue");
        Queue& queue = Queue::from(queues[0]);
        std::vector<Property> list = copy_properties(properties, CL_INVALID_VALUE);
        for (std::size_t i = 0; i + 1 < list.size(); i += 2) {
          constexpr Property other_extensions = 7;
          require(list[i] == flags_property, CL_INVALID_VALUE, Hex{list[i]}, " is not a command buffer property");
          require(list[i + 1] == 0, list[i + 1] <= other_extensions ? CL_INVALID_PROPERTY : CL_INVALID_VALUE,
                  "clq has no command buffer flags, such as ", Hex{list[i + 1]});
        }
        return make_ref<CommandBuffer>(queue, std::move(list))->retain();
      },
      "clCreateCommandBufferKHR");
}

cl_int retain(Handle buffer) {
  return guarded([&] { CommandBuffer::from(buffer).retain(); }, "clRetainCommandBufferKHR");
}

cl_int release(Handle buffer) {
  return guarded([&] { CommandBuffer::from(buffer).release(); }, "clReleaseCommandBufferKHR");
}

cl_int finalize(Handle buffer) {
  return guarded([&] { CommandBuffer::from(buffer).finalize(); }, "clFinalizeCommandBufferKHR");
}

cl_int run(cl_uint queue_count, cl_command_queue* queues, Handle buffer, cl_uint count, const cl_event* wait_list,
           cl_event* event) {
  const void* const call_site = __builtin_return_address(0);
  return guarded(
      [&] {
        CommandBuffer& ours = CommandBuffer::from(buffer);
        const Ref<Graph> graph = ours.graph();
        require(graph != nullptr, CL_INVALID_OPERATION, "the command buffer has not been finalized");
        require(queue_count == (queues != nullptr ? 1 : 0), CL_INVALID_VALUE, "a command buffer runs on one queue");
        Enqueue call(queues != nullptr ? queues[0] : ours.queue->handle(), command_type, {count, wait_list, event},
                     call_site);
        require(&call.queue().device == &graph->device, CL_INVALID_DEVICE, "the queue is of another device");
        call.submit(*graph);
      },
      "clEnqueueCommandBufferKHR");
}

cl_int get_info(Handle buffer, cl_uint name, size_t size, void* value, size_t* size_ret) {
  return guarded(
      [&] {
        CommandBuffer& ours = CommandBuffer::from(buffer);
        Reply{size, value, size_ret}.choose(
            name, {
                      {queues_query, ours.queue->handle()},
                      {queue_count_query, cl_uint{1}},
                      {references_query, ours.references()},
                      {state_query, cl_uint{ours.graph() ? executable_state : recording_state}},
                      {properties_query, ours.properties},
                      {context_query, ours.queue->context->handle()},
                  });
      },
      "clGetCommandBufferInfoKHR");
}

/// The clCommand* function whose own arguments are those of the enqueue call `Ordinary`, and have these types.
template <auto Ordinary, class... Arguments>
void* address_of_command() {
  const auto function = [](Handle buffer, cl_command_queue queue, const Property* properties, Arguments... arguments,
                           cl_uint count, const SyncPoint* wait_list, SyncPoint* point, void* mutable_handle) {
    const auto call = [&](cl_command_queue recorder, cl_uint waits, const cl_event* events, cl_event* event) {
      return Ordinary(recorder, arguments..., waits, events, event);
    };
    return guarded(
        [&] { CommandBuffer::from(buffer).record({queue, properties, count, wait_list, point, mutable_handle}, call); },
        "recording into a command buffer");
  };
  return reinterpret_cast<void*>(+function);
}

cl_int copy_shared(cl_command_queue queue, void* to, const void* from, size_t size, cl_uint count,
                   const cl_event* wait_list, cl_event* event) {
  return clEnqueueSVMMemcpy(queue, CL_FALSE, to, from, size, count, wait_list, event);
}

}  // namespace

void* function_address(std::string_view name) {
  using Sizes = const size_t*;
  using Bytes = const void*;
  const std::pair<std::string_view, void*> functions[] = {
      {"clCreateCommandBufferKHR", reinterpret_cast<void*>(create)},
      {"clRetainCommandBufferKHR", reinterpret_cast<void*>(retain)},
      {"clReleaseCommandBufferKHR", reinterpret_cast<void*>(release)},
      {"clFinalizeCommandBufferKHR", reinterpret_cast<void*>(finalize)},
      {"clEnqueueCommandBufferKHR", reinterpret_cast<void*>(run)},
      {"clGetCommandBufferInfoKHR", reinterpret_cast<void*>(get_info)},
      {"clCommandBarrierWithWaitListKHR", address_of_command<clEnqueueBarrierWithWaitList>()},
      {"clCommandCopyBufferKHR", address_of_command<clEnqueueCopyBuffer, cl_mem, cl_mem, size_t, size_t, size_t>()},
      {"clCommandCopyBufferRectKHR", address_of_command<clEnqueueCopyBufferRect, cl_mem, cl_mem, Sizes, Sizes, Sizes,
                                                        size_t, size_t, size_t, size_t>()},
      {"clCommandCopyBufferToImageKHR",
       address_of_command<clEnqueueCopyBufferToImage, cl_mem, cl_mem, size_t, Sizes, Sizes>()},
      {"clCommandCopyImageKHR", address_of_command<clEnqueueCopyImage, cl_mem, cl_mem, Sizes, Sizes, Sizes>()},
      {"clCommandCopyImageToBufferKHR",
       address_of_command<clEnqueueCopyImageToBuffer, cl_mem, cl_mem, Sizes, Sizes, size_t>()},
      {"clCommandFillBufferKHR", address_of_command<clEnqueueFillBuffer, cl_mem, Bytes, size_t, size_t, size_t>()},
      {"clCommandFillImageKHR", address_of_command<clEnqueueFillImage, cl_mem, Bytes, Sizes, Sizes>()},
      {"clCommandNDRangeKernelKHR",
       address_of_command<clEnqueueNDRangeKernel, cl_kernel, cl_uint, Sizes, Sizes, Sizes>()},
      {"clCommandSVMMemcpyKHR", address_of_command<copy_shared, void*, Bytes, size_t>()},
      {"clCommandSVMMemFillKHR", address_of_command<clEnqueueSVMMemFill, void*, Bytes, size_t, size_t>()},
  };
  const auto* const found = std::ranges::find(functions, name, [](const auto& one) { return one.first; });
  return found != std::end(functions) ? found->second : nullptr;
}

}  // namespace clq::api::command_buffer
