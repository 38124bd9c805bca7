#pragma once

#include <boost/container/small_vector.hpp>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clq/base/ref.hpp"
#include "clq/base/threads.hpp"
#include "clq/base/time.hpp"
#include "clq/schedule/failure.hpp"
#include "clq/schedule/mark.hpp"
#include "clq/schedule/operation.hpp"

namespace clq::schedule {

class Batch;
class Command;
class Sequence;

/// Only ever goes forward, and may skip steps. The last two are the ends.
enum class Status : std::int32_t { queued, submitted, running, complete, failed };

/// From a predecessor.
struct Edge {
  Ref<Command> from;
  bool from_queue_order = false;  ///< Rather than from a wait list.
  bool remote = false;            ///< It is another engine's.
};

struct Times {
  Time queued, submitted, started, ended;
  Ref<Command> first;    ///< An ancestor, if the command stands for all from that one on.
  bool profiled = true;  ///< The program has asked for them. If only an observer has, the command may be replayed.
};

/// How a command gets done.
enum class Route : std::uint8_t {
  lane,    ///< As one step of a lane, once its predecessors are submitted.
  slot,    ///< Likewise, through a small piece of pinned memory.
  stager,  ///< In chunks, through pinned memory.
  worker,
  loan,  ///< On a worker with a lent stream, and then on a lane.
  mailbox,
};

/// When a read on a lane writes to the program's memory.
enum class Landing : std::uint8_t { none, in_device_order, at_its_end };

/// A vertex of the command graph.
///
/// The enqueuing thread fills it in, and then it belongs to the engine; other threads use only the functions and
/// the atomic members, and read `times` once it is complete.
class Command : public Counted {
  std::atomic<std::int32_t> status_ = 0;  // Here it fills padding, as do the two flags below.

 public:
  enum class Stage : std::uint8_t { held, released, submitted, ended };

  /// A word that becomes 1, and wakes those who sleep on it.
  using Alarm = std::atomic<std::int32_t>;

  struct Successor {
    Command* command;
    bool from_queue_order;
  };

  Command();
  ~Command() override;

  Status status() const { return static_cast<Status>(status_.load(std::memory_order_acquire)); }
  bool ended() const { return status() >= Status::complete; }
  /// Null unless it has failed.
  Failure* failure() const { return status() == Status::failed ? cause.get() : nullptr; }
  std::string label() const { return label_of(operation); }

  /// Runs `callback` on a worker once the status is `status` or later.
  void watch(Status status, std::function<void()> callback);
  /// Rings `alarm` at the end, unless it is removed before that.
  void add_alarm(Alarm& alarm);
  void remove_alarm(const Alarm& alarm);
  /// Returns when it has ended, when the time is up, or for no reason.
  void sleep(std::optional<Duration> timeout);
  /// Moves the status on, and tells those who watch or sleep.
  void publish(Status status);

  // As enqueued. The operation and the edges are dropped at the end, so history holds nothing.
  Operation operation;
  boost::container::small_vector<Edge, 2> edges;
  Ref<Sequence> sequence;        ///< Null for a gate.
  std::uint64_t number = 0;      ///< Its position in the sequence.
  std::uint64_t epoch = 0;       ///< Of failures.
  std::unique_ptr<Times> times;  ///< Only with profiling, or for an observer.
  Ref<Counted> memo;             ///< The observer's.
  bool priority = false;         ///< Its kernels go ahead of others.
  /// Its context has several devices, and its memory is still to be claimed. A gate that roams stands in for
  /// another engine's command, and so opens without the program's help.
  bool roams = false;
  bool covered = false;  ///< A later command of its sequence follows it. The sequence's lock guards this.

  std::atomic<bool> observed = false;   ///< The program can tell when it ends.
  std::atomic<bool> awaited = false;    ///< Something on the host is waiting for it to end.
  std::atomic<bool> announced = false;  ///< The engine has been told that the program waits for it alone.

 private:
  std::atomic<bool> has_sleepers_ = false;
  std::atomic<bool> has_watchers_ = false;

 public:
  // The engine's.
  Stage stage = Stage::held;
  Route route = Route::lane;
  Landing landing = Landing::none;
  bool after_ends = false;        ///< Held until its predecessors have ended, not just been submitted.
  bool finished = false;          ///< Its own work is done.
  bool inherited = false;         ///< Its failure is a predecessor's.
  std::uint16_t vertex = 0;       ///< In the window, plus one; or 0.
  std::uint32_t unended = 0;      ///< Predecessors.
  std::uint32_t unsubmitted = 0;  ///< Predecessors.
  std::uint32_t open_gates = 0;   ///< Predecessors.
  std::uint32_t in_window = 0;    ///< Predecessors, while a window is being chosen.
  Mark mark;                      ///< Once submitted.
  union {
    Address slot = 0;     ///< On the slot route.
    std::uint64_t reply;  ///< On the mailbox route.
  };
  Ref<Failure> cause;
  Ref<Batch> batch;  ///< While it may still be replayed.
  boost::container::small_vector<Successor, 2> successors;

 private:
  struct Watcher {
    Status status;
    std::function<void()> callback;
    Alarm* alarm = nullptr;
  };

  void add(Watcher watcher);
  void notify();

  std::unique_ptr<std::vector<Watcher>> watchers_;  // Guarded by one of a few shared locks.
};

/// For a loop over more commands than the cache holds: starts fetching one that comes soon after `element`.
template <class Element, class Get = std::identity>
void prefetch_ahead(std::span<const Element> all, const Element& element, Get get = {}) {
  constexpr std::ptrdiff_t distance = 6;
  if (std::to_address(all.end()) - &element > distance)
    prefetch(std::invoke(get, (&element)[distance]), sizeof(Command));
}

}  // namespace clq::schedule
