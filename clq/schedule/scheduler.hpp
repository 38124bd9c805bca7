#pragma once

#include <atomic>
#include <span>
#include <stdexcept>
#include <thread>

#include "clq/schedule/engine.hpp"
#include "clq/schedule/observer.hpp"
#include "clq/schedule/sequence.hpp"

namespace clq::schedule {

/// Thrown by an enqueue when too many commands are pending, and none completes.
struct BacklogFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An engine as the program's threads see it: it takes their commands, and sees to it that somebody steps the engine.
/// That is a thread of its own, or a caller that would otherwise have to sleep and be woken. Thread-safe.
class Scheduler {
 public:
  struct Limits {
    Duration spin = 2ms;                   ///< The longest that a wait keeps its core.
    std::uint64_t soft_backlog = 250'000;  ///< Past this, an enqueue waits while commands complete.
    std::uint64_t hard_backlog = 4'000'000;
    Duration backlog_patience = 1s;
  };

  Scheduler(const Environment& environment, Limits limits);
  ~Scheduler();

  /// `command` has its operation, and the edges of its wait list.
  void enqueue(Sequence& sequence, Command& command, Ordering ordering, const void* call_site);
  /// Ends a gate, with a failure or without.
  void open(const Ref<Command>& gate, Ref<Failure> failure);

  /// Has the sequence's commands start as soon as they can.
  void flush(Sequence& sequence);
  /// The same, for a sequence that gets no more commands.
  void close(Sequence& sequence);
  /// Returns when all of them have ended.
  void wait(std::span<const Ref<Command>> commands);
  void finish(Sequence& sequence);
  /// The same, but whatever waits for the program fails or is stopped.
  void cut_short(Sequence& sequence);
  /// For a program that asks for a command's status instead of waiting.
  void poll(const Ref<Command>& command);
  /// For a program that has asked for a callback.
  void hurry();
  /// Waits until some command ends, and says no if none can without the program's help.
  bool await_progress();

  /// A command of any scheduler's.
  struct Awaited {
    Scheduler* scheduler;
    Ref<Command> command;
  };

  /// The index of a command that has ended, or nothing if none has by the deadline.
  static std::optional<std::size_t> wait_any(std::span<const Awaited> commands, Time deadline);
  /// Says whether all have ended by the deadline.
  static bool wait_all(std::span<const Awaited> commands, Time deadline);

  Inbox& inbox() { return engine_.inbox(); }
  /// Ends the thread, so that the process can exit. Waits still work afterwards.
  void stop();
  /// Steps the engine until the device has nothing that a callback or a thread waits for, or the time is up.
  void linger_at_exit(Duration patience);

 private:
  /// What one try at stepping the engine showed.
  struct Turn {
    bool taken = false;  // False if another thread has the engine.
    bool moved = false;
    std::uint64_t read = 0;
    Outlook outlook;
  };

  class Driver;

  Turn take_turn();
  Turn take_own_turn();
  Duration drive(Time since, Duration handover);
  void observe(const Command& command);
  void serve();
  std::uint64_t pending();
  void limit_backlog();
  void announce(const Ref<Command>& command, bool alone);
  void block(std::span<const Ref<Command>> commands);
  void pause() const;

  Engine engine_;
  backend::Device& device_;
  const Limits limits_;
  const bool shares_cores_;  // The device's work runs on the cores that we would spin on.
  Observer* const observer_;
  std::atomic<std::uint64_t> set_aside_ = 0;  // Pending commands that do not count towards the soft limit.
  alignas(64) SpinLock engine_lock_;
  std::atomic<int> drivers_ = 0;  // Callers that are spinning on the engine.
  std::atomic<bool> stopped_ = false;
  std::thread thread_;
};

}  // namespace clq::schedule
