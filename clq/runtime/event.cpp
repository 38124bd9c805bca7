#include "clq/runtime/event.hpp"

#include "clq/base/recycler.hpp"
#include "clq/inspect/inspector.hpp"
#include "clq/runtime/queue.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::runtime {

using schedule::Failure;
using schedule::Status;

static_assert(sizeof(Event) <= 512, "a pending kernel with a few arguments must fit in 512 bytes");

void* Event::operator new(std::size_t /*size*/) { return Recycler<Event>::take(); }

void Event::operator delete(void* memory) { Recycler<Event>::give_back(memory); }

Ref<Event> Event::make_user_event(Context& context) {
  Ref<Event> event = make_ref<Event>(context, CL_COMMAND_USER);
  intrusive_ptr_add_ref(&context);
  event->operation = schedule::Gate{};
  event->publish(Status::submitted);
  if (inspect::Inspector* inspector = context.inspector()) inspector->created(*event);
  return event;
}

Event::~Event() {
  if (type == CL_COMMAND_USER) intrusive_ptr_release(&context);
}

Queue* Event::queue() const { return static_cast<Queue*>(sequence.get()); }

Device& Event::device() const { return queue() != nullptr ? queue()->device : context.first(); }

cl_int Event::execution_status() const {
  static_assert(CL_QUEUED - static_cast<cl_int>(Status::complete) == CL_COMPLETE);
  const Status now = status();
  if (now != Status::failed) return CL_QUEUED - static_cast<cl_int>(now);
  return inherited && !cause->fatal() ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : error_code(*cause);
}

void Event::check_live() const {
  require(!recorded, CL_INVALID_EVENT, "the event is of a recorded command, which runs only as part of its graph");
}

cl_int Event::query_status() {
  check_live();
  device().scheduler().poll(this);
  const cl_int result = execution_status();
  if (result < 0) cause->see();
  return result;
}

void Event::set_user_status(cl_int status) {
  Ref<Failure> failure;
  if (status < 0)
    failure = make_ref<Failure>(Failure::Cause::program, concat("a user event was set to ", status), status);
  require(!user_status_set_.exchange(true), CL_INVALID_OPERATION, "the user event's status has been set already");
  if (failure) failure->see();
  device().scheduler().open(this, std::move(failure));
}

void Event::abandon() {
  if (ended()) return;
  const auto failure = make_ref<Failure>(Failure::Cause::misuse, "a user event was abandoned before it was set");
  if (!user_status_set_.exchange(true)) device().scheduler().open(this, failure);
}

void Event::add_cleanup(std::function<void()> cleanup) {
  const auto shared = std::make_shared<std::function<void()>>(std::move(cleanup));
  if (queue() != nullptr) queue()->expect_cleanup(shared);
  // A weak reference expires before its object's destructor has run, so the captures go first.
  call_at(Status::complete, true, [shared] { std::exchange(*shared, nullptr)(); });
}

void Event::call_at(Status when, bool is_cleanup, std::function<void()> callback) {
  inspect::Inspector* const inspector = context.inspector();
  if (inspector == nullptr || when != Status::complete) return watch(when, std::move(callback));
  watch(when, [inspector, is_cleanup, self = Ref<Event>(this), body = std::move(callback)] {
    inspector->run_callback(*self, is_cleanup, body);
  });
}

void Event::add_callback(cl_int status, Callback callback, void* data) {
  check_live();
  call_at(static_cast<Status>(CL_QUEUED - status), false, [self = Retained<Event>(*this), status, callback, data] {
    const cl_int now = self->execution_status();
    callback(self->handle(), now < 0 ? now : status, data);
  });
  if (ended() || queue() == nullptr) return;
  device().scheduler().hurry();
  schedule::program_workers().expect();
}

cl_int error_code(const Failure& failure) {
  switch (failure.cause) {
    case Failure::Cause::program:
      return failure.code;
    case Failure::Cause::device_memory:
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    case Failure::Cause::exception:
      return CL_TASK_THREW_CLQ;
    case Failure::Cause::misuse:
      return CL_INVALID_OPERATION;
    default:
      return CL_OUT_OF_RESOURCES;
  }
}

void throw_failure(Failure& failure, cl_int code) {
  failure.see();
  throw Error(code, failure.message, failure.thrown);
}

}  // namespace clq::runtime
