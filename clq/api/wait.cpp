#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <span>
#include <system_error>

#include "clq/api/entry.hpp"
#include "clq/runtime/queue.hpp"
#include "clq/schedule/scheduler.hpp"

using namespace clq::api;
using namespace clq::schedule;

namespace {

using Awaited = boost::container::small_vector<Scheduler::Awaited, 4>;

Awaited awaited(cl_uint count, const cl_event* events) {
  require(count != 0 && events != nullptr, CL_INVALID_VALUE, "there are no events to wait for");
  Awaited all;
  all.reserve(count);
  for (cl_event handle : std::span(events, count)) {
    Event& event = Event::from(handle);
    event.check_live();
    all.push_back({&event.device().scheduler(), &event});
  }
  return all;
}

clq::Time deadline_after(cl_ulong nanoseconds) {
  constexpr cl_ulong century = cl_ulong{1} << 62;
  return nanoseconds >= century ? clq::Time::max() : clq::Clock::now() + clq::Duration(nanoseconds);
}

/// The program sees every failure among them. This gives the first.
Failure* see_failures(const Awaited& all) {
  Failure* first = nullptr;
  for (const Scheduler::Awaited& one : all) {
    Failure* const failure = one.command->failure();
    if (failure != nullptr) failure->see();
    if (first == nullptr) first = failure;
  }
  return first;
}

int opened(int number) {
  if (number < 0) throw std::system_error(errno, std::generic_category(), "cannot open a file descriptor");
  return number;
}

struct Counter {
  Counter() = default;
  Counter(const Counter&) = delete;
  Counter& operator=(const Counter&) = delete;
  ~Counter() { close(number); }

  const int number = opened(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
};

}  // namespace

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return guarded([&] {
    const Awaited all = awaited(count, events);
    boost::container::small_vector<clq::Ref<Command>, 4> commands;
    for (const Scheduler::Awaited& one : all) {
      require(&static_cast<Event&>(*one.command).context == &Event::from(events[0]).context, CL_INVALID_CONTEXT,
              "the events are from several contexts");
      commands.push_back(one.command);
    }
    if (Event::from(events[0]).context.has_several()) {
      Scheduler::wait_all({all.data(), all.size()}, clq::Time::max());
    } else {
      all.front().scheduler->wait({commands.data(), commands.size()});
    }
    if (Failure* const failure = see_failures(all))
      throw_failure(*failure, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  });
}

// A time-out is an answer, and has no cause to log.
cl_int clWaitForAnyEventCLQ(cl_uint count, const cl_event* events, cl_ulong timeout, cl_uint* index) {
  std::optional<std::size_t> found;
  const cl_int code = guarded([&] {
    const Awaited all = awaited(count, events);
    cl_uint& answer = required(index, "the place for the index");
    found = Scheduler::wait_any({all.data(), all.size()}, deadline_after(timeout));
    if (found) answer = *found;
  });
  return code == CL_SUCCESS && !found ? CL_TIMED_OUT_CLQ : code;
}

cl_int clWaitForAllEventsCLQ(cl_uint count, const cl_event* events, cl_ulong timeout) {
  bool ended = false;
  const cl_int code = guarded([&] {
    const Awaited all = awaited(count, events);
    ended = Scheduler::wait_all({all.data(), all.size()}, deadline_after(timeout));
    if (Failure* const failure = ended ? see_failures(all) : nullptr) throw_failure(*failure, error_code(*failure));
  });
  return code == CL_SUCCESS && !ended ? CL_TIMED_OUT_CLQ : code;
}

cl_int clCreateEventDescriptorCLQ(cl_event event, int* descriptor) {
  return guarded([&] {
    Event& ours = Event::from(event);
    ours.check_live();
    int& answer = required(descriptor, "the place for the descriptor");
    // We keep one of our own, since the program's number may mean another file by the time that the event ends.
    const auto own = std::make_shared<Counter>();
    const auto signal = [own] { eventfd_write(own->number, 1); };
    ours.ended() ? signal() : ours.watch(Status::complete, signal);
    ours.device().scheduler().poll(&ours);
    answer = opened(fcntl(own->number, F_DUPFD_CLOEXEC, 0));
  });
}

cl_int clDrainQueueCLQ(cl_command_queue queue, cl_bool cut_short) {
  return guarded([&] { Queue::from(queue).drain(cut_short != CL_FALSE); });
}
