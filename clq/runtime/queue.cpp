#include "clq/runtime/queue.hpp"

#include "clq/inspect/inspector.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::runtime {

Queue::Queue(Context& its_context, Device& its_device, cl_command_queue_properties chosen,
             std::vector<cl_queue_properties> given, bool high_priority)
    : Sequence((chosen & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0),
      context(&its_context),
      device(its_device),
      properties(chosen),
      property_list(std::move(given)),
      scheduler_(its_device.scheduler()),
      high_priority_(high_priority) {}

Ref<Queue> Queue::recorder(const Queue& like) {
  const cl_command_queue_properties order = like.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  Ref<Queue> queue = make_ref<Queue>(*like.context, like.device, order, std::vector<cl_queue_properties>{});
  queue->recording_ = std::make_unique<Recording>(*queue);
  return queue;
}

void Queue::enqueue(const Ref<Event>& command, schedule::Ordering ordering, const void* call_site) {
  if (recording_) return record(*command, ordering, {}, call_site);
  if ((properties & CL_QUEUE_PROFILING_ENABLE) != 0 && !command->times) {
    command->times = std::make_unique<schedule::Times>(schedule::Times{.queued = Clock::now()});
  }
  command->priority = high_priority_;
  if (context->has_several()) mark_remote_edges(*command);
  scheduler_.enqueue(*this, *command, ordering, call_site);
}

void Queue::mark_remote_edges(Event& command) const {
  command.roams = true;
  for (schedule::Edge& edge : command.edges) {
    Device& home = static_cast<Event&>(*edge.from).device();
    edge.remote = &home != &device;
    if (edge.remote && !edge.from->ended() && !edge.from->awaited.exchange(true)) home.scheduler().inbox().rouse();
  }
}

void Queue::record(Event& command, schedule::Ordering ordering, Unsettled unsettled, const void* call_site) {
  if (inspect::Inspector* inspector = context->inspector()) inspector->recorded(command, call_site);
  recording_->add(command, ordering, std::move(unsettled));
}

void Queue::check_live(const char* what) const {
  require(!recording_, CL_INVALID_OPERATION, "a queue that records cannot ", what);
}

void Queue::flush() { scheduler_.flush(*this); }

void Queue::wait(const Ref<Event>& command) {
  const Ref<schedule::Command> awaited = command;
  scheduler_.wait({&awaited, 1});
  if (schedule::Failure* failure = command->failure()) throw_failure(*failure, command->execution_status());
  throw_unseen_failure();
}

void Queue::check_may_wait() const {
  check_live("be finished");
  require(!runs_task_here(), CL_INVALID_OPERATION, "a task cannot wait for its own queue, which waits for the task");
}

void Queue::drain(bool cut_short) {
  check_may_wait();
  for (bool again = true; again;) {
    const std::uint64_t before = appended_by_workers();
    std::unique_lock lock(cleanups_mutex_);
    const std::vector<std::weak_ptr<void>> due = cleanups_;
    lock.unlock();
    cut_short ? scheduler_.cut_short(*this) : scheduler_.finish(*this);
    for (const std::weak_ptr<void>& token : due) {
      while (!token.expired()) std::this_thread::sleep_for(10us);
    }
    again = appended_by_workers() != before;
  }
}

void Queue::expect_cleanup(std::weak_ptr<void> token) {
  const std::lock_guard lock(cleanups_mutex_);
  if (cleanups_.size() == cleanups_.capacity()) {
    std::erase_if(cleanups_, [](const std::weak_ptr<void>& one) { return one.expired(); });
    cleanups_.reserve(2 * cleanups_.size());
  }
  cleanups_.push_back(std::move(token));
}

void Queue::finish() {
  check_may_wait();
  scheduler_.finish(*this);
  throw_unseen_failure();
}

void Queue::throw_unseen_failure() {
  if (const Ref<schedule::Failure> failure = take_unseen_failure()) throw_failure(*failure, error_code(*failure));
}

void Queue::closed() {
  if (recording_) recording_->abandon();
  scheduler_.close(*this);
}

void Queue::report(const schedule::Failure& failure) {
  if (context->notify) context->notify(failure.message);
}

schedule::Inbox* Queue::inbox() { return &scheduler_.inbox(); }

Retained<Queue> private_queue(Context& context, Device& device) {
  return Retained<Queue>(*make_ref<Queue>(context, device, 0, std::vector<cl_queue_properties>{}));
}

void transfer_now(Context& context, Device& device, schedule::Transfer transfer) {
  const Retained<Queue> queue = private_queue(context, device);
  const Ref<Event> command = make_ref<Event>(context, CL_COMMAND_WRITE_BUFFER);
  command->operation = std::move(transfer);
  queue->enqueue(command);
  queue->wait(command);
}

}  // namespace clq::runtime
