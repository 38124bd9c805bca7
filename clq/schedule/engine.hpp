#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <vector>

#include "clq/schedule/dispatcher.hpp"
#include "clq/schedule/inbox.hpp"
#include "clq/schedule/loans.hpp"
#include "clq/schedule/mailbox.hpp"
#include "clq/schedule/replayer.hpp"
#include "clq/schedule/stager.hpp"
#include "clq/schedule/turns.hpp"

namespace clq::schedule {

/// One device's state machine: it admits, releases, plans, submits and completes commands.
/// It has no thread and no lock. Whoever steps it owns it; `inbox`, `ended` and `step_aside` are for any thread.
class Engine {
 public:
  explicit Engine(Environment environment);

  Inbox& inbox() { return inbox_; }
  /// Does a bounded amount of work, and says whether anything moved.
  bool step() noexcept;
  Outlook outlook();
  /// The calling thread is about to wait for commands.
  void step_aside() {
    if (environment_.serial && Sequence::runs_any_task_here()) turns_.step_aside();
  }

  /// How many messages it has dealt with, and how many commands have ended.
  std::uint64_t read() const { return read_; }
  std::uint64_t ended() const { return ended_.load(std::memory_order_relaxed); }
  std::uint64_t replayed() const { return replayer_.replayed(); }

 private:
  bool advance();
  bool read_messages();
  void read(Message& message);
  void admit(Ref<Command> command);
  void route_released();
  void pass_turn();
  void route(Command& command);
  void fetch_for(Command& command);
  void start_task(Command& command);
  void deliver(Command& command);
  bool poll();
  bool poll_mailboxes();
  void conclude(Command& command);
  void on_end(Command& command);
  void collect_garbage();
  void fault(std::string_view what);

  Inbox inbox_;  // Comes first: the others discard into it as they go.
  const Environment environment_;
  Fences fences_;
  CommandGraph graph_;
  Router router_;
  Lanes lanes_;
  Dispatcher dispatcher_;
  Recorder recorder_;
  Replayer replayer_;
  Stager uploads_;
  Stager downloads_;
  Loans loans_;
  Turns turns_;                                      // Only if it is serial.
  std::vector<std::shared_ptr<Mailbox>> mailboxes_;  // Those that are active.

  std::vector<Message> messages_;
  std::size_t next_message_ = 0;
  std::uint64_t read_ = 0;
  std::vector<Command*> finished_;
  std::deque<Command*> slotless_;  // Launches that wait for a printf slot.
  std::vector<Ref<Counted>> garbage_;
  std::size_t garbage_bytes_ = 0;
  std::shared_future<void> collected_;  // The garbage that janitors were last given.
  Ref<Failure> fault_;
  alignas(64) std::atomic<std::uint64_t> ended_ = 0;
};

}  // namespace clq::schedule
