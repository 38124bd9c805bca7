#pragma once

#include "clq/runtime/context.hpp"
#include "clq/schedule/command.hpp"

namespace clq::runtime {

class Queue;

/// A command, or a user event, as the program holds it. Thread-safe once it is enqueued.
class Event : public schedule::Command, public Object<Event, _cl_event, CL_INVALID_EVENT> {
 public:
  static constexpr const char* noun = "an event";
  using Callback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

  /// A command; its queue keeps the context alive.
  Event(Context& its_context, cl_command_type its_type) : context(its_context), type(its_type) {}
  ~Event() override;

  static Ref<Event> make_user_event(Context& context);

  /// Null for a user event.
  Queue* queue() const;
  /// The one whose engine has it.
  Device& device() const;
  /// CL_EVENT_COMMAND_EXECUTION_STATUS, as it stands.
  cl_int execution_status() const;
  /// The same for the program, which thereby sees a failure. It also moves the queue's work along.
  cl_int query_status();

  /// Throws if it is recorded.
  void check_live() const;

  void set_user_status(cl_int status);
  void abandon();
  /// Runs `cleanup` on a worker at the end. Draining the queue waits for that.
  void add_cleanup(std::function<void()> cleanup);
  void add_callback(cl_int status, Callback callback, void* data);

  // Commands are made on one thread and freed on another, at a rate where malloc's locks would show.
  static void* operator new(std::size_t size);
  static void operator delete(void* memory);

  Context& context;
  const cl_command_type type;
  bool recorded = false;  ///< It stands for a command of a recording, and never runs.

 private:
  /// `watch`, for the program's code.
  void call_at(schedule::Status when, bool is_cleanup, std::function<void()> callback);

  std::atomic<bool> user_status_set_ = false;
};

/// The error code that stands for a failure where it starts.
cl_int error_code(const schedule::Failure& failure);
/// Gives the program the failure, which it thereby sees.
[[noreturn]] void throw_failure(schedule::Failure& failure, cl_int code);

}  // namespace clq::runtime
