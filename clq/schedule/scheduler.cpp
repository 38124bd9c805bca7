#include "clq/schedule/scheduler.hpp"

#include <algorithm>
#include <mutex>

#include "clq/base/text.hpp"
#include "clq/schedule/naps.hpp"

namespace clq::schedule {
namespace {

/// After anything has moved, more is likely to: the thread spins for `linger`, and dozes for this long.
constexpr Duration alert_time = 2ms;
/// Taking messages one by one would bounce their cache lines, and slow the enqueuing thread.
constexpr Duration gather_time = 2us;

/// The schedulers whose threads have ended.
struct Stopped {
  SpinLock lock;
  std::vector<Scheduler*> schedulers;
};

Stopped& all_stopped() {
  static Stopped& only = *new Stopped;
  return only;
}

}  // namespace

Scheduler::Scheduler(const Environment& environment, Limits limits)
    : engine_(environment),
      device_(environment.device),
      limits_(limits),
      shares_cores_(environment.device.info().is_host || usable_cores() < 4),
      observer_(environment.observer),
      thread_(start_thread("clq engine", [this] { serve(); })) {}

Scheduler::~Scheduler() {
  stop();
  const std::lock_guard guard(all_stopped().lock);
  std::erase(all_stopped().schedulers, this);
}

void Scheduler::stop() {
  if (stopped_.exchange(true)) return;
  inbox().push({Message::Kind::sweep, nullptr});
  inbox().rouse();
  thread_.join();
  const std::lock_guard guard(all_stopped().lock);
  all_stopped().schedulers.push_back(this);
}

void Scheduler::linger_at_exit(Duration patience) {
  for (const Time start = Clock::now(); Clock::now() - start < patience;) {
    const Turn turn = take_turn();
    if (turn.moved) continue;
    if (turn.taken && !turn.outlook.busy && turn.outlook.next_awaited == Duration::max()) return;
    std::this_thread::sleep_for(nap_time(Clock::now() - start, turn.outlook));
  }
}

void Scheduler::enqueue(Sequence& sequence, Command& command, Ordering ordering, const void* call_site) {
  if (pending() > limits_.soft_backlog || set_aside_.load(std::memory_order_relaxed) != 0) limit_backlog();
  {
    const std::lock_guard guard(sequence);  // Held until the push, so that the engine meets predecessors first.
    sequence.append(command, ordering);
    if (observer_ != nullptr) observer_->enqueued(command, ordering, call_site);
    inbox().push({Message::Kind::enqueue, &command});
  }
  inbox().ring();
}

std::uint64_t Scheduler::pending() {
  const std::uint64_t ended = engine_.ended();  // First, so that it is never the larger.
  return inbox().enqueued() - ended;
}

// A backlog that does not shrink is waiting for the program, perhaps for this very thread. It is then set aside, so
// that it slows no other work.
void Scheduler::limit_backlog() {
  std::uint64_t least = pending();
  if (least < set_aside_) set_aside_ = least;
  Time shrunk_at = Clock::now();
  while (!Workers::on_worker() && pending() > limits_.soft_backlog + set_aside_) {
    std::this_thread::sleep_for(1ms);
    const Time now = Clock::now();
    if (const std::uint64_t left = pending(); left < least) {
      least = left;
      shrunk_at = now;
    }
    if (now - shrunk_at >= limits_.backlog_patience) set_aside_ = least;
  }
  if (pending() >= limits_.hard_backlog) {
    throw BacklogFull(concat(limits_.hard_backlog, " commands are pending, which is the limit"));
  }
}

void Scheduler::open(const Ref<Command>& gate, Ref<Failure> failure) {
  const Status status = failure ? Status::failed : Status::complete;
  gate->cause = std::move(failure);
  if (observer_ != nullptr) observer_->opened(*gate);
  gate->publish(status);
  inbox().push({Message::Kind::finish, gate});
  hurry();
}

void Scheduler::flush(Sequence& sequence) {
  inbox().push({Message::Kind::flush, &sequence});
  hurry();
}

void Scheduler::close(Sequence& sequence) {
  // A message would keep the sequence alive a little longer, which a program can notice.
  if (sequence.close()) flush(sequence);
}

// A thread that is not awake would take longer to start the work than the caller does.
void Scheduler::hurry() {
  if (!inbox().thread_awake() || stopped_) take_turn();
  inbox().rouse();
}

Scheduler::Turn Scheduler::take_turn() {
  // A command may wait for another device's, whose engine nobody else steps any more.
  if (stopped_ && all_stopped().lock.try_lock()) {
    const std::lock_guard guard(all_stopped().lock, std::adopt_lock);
    for (Scheduler* other : all_stopped().schedulers) {
      if (other != this) other->take_own_turn();
    }
  }
  return take_own_turn();
}

Scheduler::Turn Scheduler::take_own_turn() {
  const std::unique_lock lock(engine_lock_, std::try_to_lock);
  if (!lock) return {};
  const bool moved = engine_.step();
  return {true, moved, engine_.read(), moved ? Outlook{} : engine_.outlook()};
}

void Scheduler::pause() const { shares_cores_ ? std::this_thread::yield() : relax(); }

void Scheduler::serve() {
  Time moved_at;    // By this thread.
  Time message_at;  // Whoever read it.
  std::uint64_t seen = 0;
  while (!stopped_) {
    const Turn turn = drivers_ == 0 ? take_turn() : Turn{};
    const Time now = Clock::now();
    if (!turn.taken) {
      message_at = now;
      drivers_ == 0 ? pause() : inbox().doze(doze_time);
      continue;
    }
    const bool new_messages = std::exchange(seen, turn.read) != turn.read;
    if (new_messages) message_at = now;
    if (turn.moved) moved_at = now;
    const Outlook& outlook = turn.outlook;
    if (turn.moved && !new_messages) continue;
    if (turn.moved || outlook.busy || is_imminent(outlook) || now - std::min(moved_at, message_at) < linger) {
      while (turn.moved && drivers_ == 0 && Clock::now() - now < gather_time) relax();
      pause();
    } else if (now - message_at < alert_time) {
      inbox().doze(doze_time);
    } else {
      // What the host waits for again and again, in the course of a long run, is worth polling for more often.
      const Duration waited = now - (outlook.next_awaited < longest_nap ? std::max(moved_at, message_at) : message_at);
      inbox().sleep(seen, outlook.on_device ? std::optional(nap_time(waited, outlook)) : std::nullopt);
    }
  }
}

}  // namespace clq::schedule
