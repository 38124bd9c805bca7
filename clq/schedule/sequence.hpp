#pragma once

#include <mutex>
#include <vector>

#include "clq/base/threads.hpp"
#include "clq/schedule/command.hpp"

namespace clq::schedule {

class Inbox;

/// How a command relates to the rest of an out-of-order queue.
struct Ordering {
  bool after_all = false;   ///< It follows every earlier command.
  bool before_all = false;  ///< Every later command follows it.
};

/// A queue's commands in enqueue order: it turns queue order, markers and barriers into plain edges.
/// `append`, `sinks` and `prune` need its lock.
class Sequence : public Counted {
 public:
  explicit Sequence(bool in_order);
  ~Sequence() override;

  bool in_order() const { return in_order_; }
  void lock() { lock_.lock(); }
  void unlock() { lock_.unlock(); }

  void append(Command& command, Ordering ordering);
  /// Commands whose end means that all have ended.
  std::vector<Ref<Command>> sinks() const;
  /// Forgets commands that nothing needs to follow any more.
  void prune();
  /// Forgets every command. They refer to the sequence, so its owner must call this in the end.
  /// Says whether any is still pending.
  bool close();

  /// Counts the commands that tasks and callbacks have appended.
  std::uint64_t appended_by_workers() const { return appended_by_workers_; }
  /// Whether the calling thread is in one of its tasks.
  bool runs_task_here() const { return task_owner_ == this; }
  static bool runs_any_task_here() { return task_owner_ != nullptr; }
  /// Calls the body of one of its tasks.
  void run_task(const std::function<void()>& body) const;

  /// Keeps a failure that the program has not seen, for `take_unseen_failure`.
  void note(const Ref<Failure>& failure);
  /// A failure of one of its commands that the program has not seen, and has now.
  Ref<Failure> take_unseen_failure();
  /// Called on a worker when a failure starts at one of its commands.
  virtual void report(const Failure& /*failure*/) {}
  /// Its engine's, if other engines' commands may wait for its own.
  virtual Inbox* inbox() { return nullptr; }

  /// The engine's: the batch that this sequence's next command would join.
  Ref<Batch> batch;
  /// The observer's.
  Ref<Counted> memo;

 private:
  const bool in_order_;
  SpinLock lock_;
  std::uint64_t appended_ = 0;
  std::atomic<std::uint64_t> appended_by_workers_ = 0;
  static inline thread_local const Sequence* task_owner_ = nullptr;
  std::vector<Ref<Command>> sinks_;  // May also hold commands that are covered or have ended, until pruned.
  std::size_t prune_at_ = 0;
  Ref<Command> barrier_;

  SpinLock failures_lock_;
  std::vector<Ref<Failure>> failures_;
};

}  // namespace clq::schedule
