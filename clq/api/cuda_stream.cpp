// Order between clq's commands and the program's own streams.

#include "backend/interop.hpp"
#include "clq/api/enqueue.hpp"
#include "clq/inspect/inspector.hpp"
#include "clq/schedule/scheduler.hpp"

using namespace clq::api;
using namespace clq::schedule;
using clq::backend::Fence;
using Scope = clq::backend::Device::Scope;

cl_int clEnqueueWaitForStreamCLQ(cl_command_queue queue, CUstream_st* stream, cl_uint wait_count,
                                 const cl_event* wait_list, cl_event* event) {
  return enqueue(queue, CL_COMMAND_STREAM_WAIT_CLQ, {wait_count, wait_list, event}, [&](Enqueue& call) {
    call.queue().check_live("wait for a stream");
    Device& device = call.queue().device;
    clq::backend::Interop& gpu = device.interop();
    const Scope scope(device.backend());
    std::shared_ptr<Fence> fence = device.backend().make_fence(false);
    gpu.record(stream, *fence);
    call.submit_as(StreamWork{.fence = std::move(fence)});
  });
}

// A stream task runs as soon as the event's command is on the device, on a stream that waits for it. So a fence that
// such a task records stands for the event. Until then the caller waits: a stream that waited for the host instead
// would hold up whatever shares its hardware queue, and every call that waits for the device.
cl_int clMakeStreamWaitCLQ(CUstream_st* stream, cl_event event) {
  return guarded([&] {
    Event& ours = Event::from(event);
    ours.check_live();
    Device& device = ours.device();
    clq::backend::Interop& gpu = device.interop();
    // What follows on the stream cannot be seen, so this counts as the host's own wait.
    const auto observe = [&] {
      if (clq::inspect::Inspector* inspector = device.inspector()) inspector->waited(ours);
    };
    if (ours.status() == Status::complete) return observe();

    const std::shared_ptr<Fence> fence = device.backend().make_fence(false);
    const clq::Ref<Event> recorded = Event::make_user_event(ours.context);
    const clq::Ref<Event> task = clq::make_ref<Event>(ours.context, CL_COMMAND_STREAM_TASK_CLQ);
    task->edges.push_back({&ours, false});
    task->operation = StreamWork{[&device, &gpu, fence, recorded](void* lent) {
      const Scope scope(device.backend());
      gpu.record(lent, *fence);
      recorded->set_user_status(CL_COMPLETE);
    }};
    private_queue(ours.context, device)->enqueue(task);
    if (ours.queue() != nullptr) ours.queue()->flush();

    const Scheduler::Awaited either[] = {{&device.scheduler(), task}, {&recorded->device().scheduler(), recorded}};
    Scheduler::wait_any(either, clq::Time::max());
    if (Failure* const failure = task->failure()) throw_failure(*failure, error_code(*failure));
    const Scope scope(device.backend());
    gpu.wait(stream, *fence);
    observe();
  });
}
