// The part of Scheduler in which the program's threads wait.

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <mutex>

#include "clq/schedule/lineage.hpp"
#include "clq/schedule/naps.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::schedule {
namespace {

constexpr Duration forever = Duration::max();
/// By now a wake-up's latency is nothing to the waiter, so it leaves the polling to the engine's thread.
constexpr Duration handover_time = 20ms;

/// The engine's thread ends when the process begins to exit, and a sleeper has to find out that it is on its own.
constexpr Duration longest_sleep = 1s;

/// An alarm on many commands.
class Alarms {
 public:
  explicit Alarms(std::span<const Scheduler::Awaited> commands) : commands_(commands) {}
  Alarms(const Alarms&) = delete;
  Alarms& operator=(const Alarms&) = delete;
  ~Alarms() {
    for (const Scheduler::Awaited& one : commands_.first(set_)) one.command->remove_alarm(word);
  }

  void set() {
    while (set_ < commands_.size() && word == 0) commands_[set_++].command->add_alarm(word);
  }

  Command::Alarm word = 0;

 private:
  std::span<const Scheduler::Awaited> commands_;
  std::size_t set_ = 0;
};

}  // namespace

/// While it exists the calling thread drives these schedulers' engines, and their own threads stand aside.
class Scheduler::Driver {
 public:
  explicit Driver(std::span<Scheduler* const> schedulers) : schedulers_(schedulers) { begin(); }
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver() { end(); }

  void rest(const auto& sleep) {
    end();
    sleep();
    begin();
  }

 private:
  void begin() {
    for (Scheduler* scheduler : schedulers_) ++scheduler->drivers_;
  }

  void end() {
    for (Scheduler* scheduler : schedulers_) {
      --scheduler->drivers_;
      scheduler->inbox().ring();
    }
  }

  std::span<Scheduler* const> schedulers_;
};

// Steps the engine for a thread that waits, and says how long it may sleep.
Duration Scheduler::drive(Time since, Duration handover) {
  engine_.step_aside();
  const Turn turn = take_turn();
  if (turn.moved) return {};
  const Outlook& outlook = turn.outlook;
  const Duration waited = Clock::now() - since;
  const bool soon = !turn.taken || waited < linger || (outlook.on_device && outlook.next_awaited < limits_.spin);
  if (outlook.busy || (waited < limits_.spin && soon) || (is_imminent(outlook) && limits_.spin >= approach)) {
    pause();
    return {};
  }
  const bool naps = stopped_ || !turn.taken || (outlook.on_device && waited < handover);
  return naps ? nap_time(waited, outlook) : longest_sleep;
}

void Scheduler::observe(const Command& command) {
  if (observer_ != nullptr) observer_->waited(command);
}

void Scheduler::poll(const Ref<Command>& command) {
  if (!command->ended()) {
    announce(command, true);
    engine_.step_aside();
    take_turn();
    inbox().ring();
    if (shares_cores_) std::this_thread::yield();
  }
  if (command->ended()) observe(*command);
}

void Scheduler::announce(const Ref<Command>& command, bool alone) {
  if (!command->sequence || (alone && command->announced.exchange(true))) return;
  command->awaited.store(true, std::memory_order_relaxed);
  inbox().push(alone ? Message{Message::Kind::wait, command} : Message{Message::Kind::flush, command->sequence});
}

void Scheduler::wait(std::span<const Ref<Command>> commands) {
  const Sequence* announced = nullptr;
  for (const Ref<Command>& command : commands) {
    command->awaited.store(true, std::memory_order_relaxed);
    if (command->sequence != announced) announce(command, commands.size() == 1);
    announced = command->sequence.get();
  }
  block(commands);
}

void Scheduler::finish(Sequence& sequence) {
  std::vector<Ref<Command>> sinks;
  Ref<Counted> memo;
  {
    const std::lock_guard guard(sequence);
    sinks = sequence.sinks();
    if (observer_ != nullptr) memo = observer_->finishing(sequence);
    if (sinks.empty() && observer_ == nullptr) return;
    for (const Ref<Command>& sink : sinks) {
      sink->observed.store(true, std::memory_order_relaxed);
      sink->awaited.store(true, std::memory_order_relaxed);
    }
    inbox().push({Message::Kind::flush, &sequence});
  }
  block(sinks);
  if (observer_ != nullptr) observer_->finished(memo);
  const std::lock_guard guard(sequence);
  sequence.prune();
}

void Scheduler::cut_short(Sequence& sequence) {
  const Ref<Lineage> lineage = make_ref<Lineage>();
  Ref<Counted> memo;
  {
    const std::lock_guard guard(sequence);
    lineage->last = sequence.sinks();
    if (observer_ != nullptr) memo = observer_->finishing(sequence);
  }
  std::vector<Awaited> sinks;
  sinks.reserve(lineage->last.size());
  for (const Ref<Command>& sink : lineage->last) sinks.push_back({this, sink});
  // Again and again, since a pause may be yet to take effect.
  for (Duration patience = 1ms;; patience = std::min(2 * patience, longest_sleep)) {
    inbox().post({Message::Kind::cut_short, lineage});
    if (wait_all(sinks, Clock::now() + patience)) break;
  }
  if (observer_ != nullptr) observer_->finished(memo);
}

void Scheduler::block(std::span<const Ref<Command>> commands) {
  const backend::Device::Scope scope(device_);  // So that each step need not enter the device anew.
  const Time start = Clock::now();
  Scheduler* const self = this;
  Driver driver({&self, 1});
  for (const Ref<Command>& command : commands) {
    while (!command->ended()) {
      const Duration nap = drive(start, handover_time);
      if (nap == Duration::zero()) continue;
      driver.rest([&] {
        if (observer_ != nullptr)
          observer_->waiting(std::array<const Command*, 1>{command.get()}, Clock::now() - start);
        command->sleep(nap);
      });
    }
  }
  for (const Ref<Command>& command : commands) observe(*command);
}

std::optional<std::size_t> Scheduler::wait_any(std::span<const Awaited> commands, Time deadline) {
  const auto find_ended = [commands]() -> std::optional<std::size_t> {
    const auto found = std::ranges::find_if(commands, [](const Awaited& one) { return one.command->ended(); });
    if (found == commands.end()) return std::nullopt;
    found->scheduler->observe(*found->command);
    return found - commands.begin();
  };
  if (const std::optional<std::size_t> index = find_ended()) return index;

  boost::container::small_vector<Scheduler*, 2> schedulers;
  for (const auto& [scheduler, command] : commands) {
    scheduler->announce(command, true);
    if (std::ranges::count(schedulers, scheduler) == 0) schedulers.push_back(scheduler);
  }
  Alarms alarms(commands);
  alarms.set();
  const Time start = Clock::now();
  Driver driver({schedulers.data(), schedulers.size()});
  while (alarms.word == 0) {
    // There is no handover: the engine's thread naps by its own time, which may be far longer than this wait.
    Duration nap = forever;
    for (Scheduler* scheduler : schedulers) nap = std::min(nap, scheduler->drive(start, forever));
    if (nap == doze_time) nap /= 2;  // With the system's slack, a whole doze would be noticed.
    if (deadline != Time::max()) nap = std::min(nap, deadline - Clock::now());
    if (nap < Duration::zero()) break;
    if (nap == Duration::zero()) continue;
    driver.rest([&] {
      if (Observer* const observer = schedulers.front()->observer_; observer != nullptr && deadline == Time::max()) {
        std::vector<const Command*> all;
        for (const Awaited& one : commands) all.push_back(one.command.get());
        observer->waiting(all, Clock::now() - start);
      }
      sleep_on(alarms.word, 0, nap);
    });
  }
  return find_ended();
}

bool Scheduler::wait_all(std::span<const Awaited> commands, Time deadline) {
  for (const auto& [scheduler, command] : commands) {
    if (command->ended()) continue;
    scheduler->announce(command, true);
    if (commands.size() > 1) scheduler->inbox().ring();
  }
  return std::ranges::all_of(commands, [deadline](const Awaited& one) {
    if (deadline != Time::max() || one.command->ended()) return wait_any({&one, 1}, deadline).has_value();
    one.scheduler->block({&one.command, 1});
    return true;
  });
}

bool Scheduler::await_progress() {
  const std::uint64_t before = engine_.ended();
  for (const Time start = Clock::now(); engine_.ended() == before;) {
    const Turn turn = take_turn();
    if (turn.moved) continue;
    if (turn.taken && !turn.outlook.busy && !turn.outlook.on_device) return engine_.ended() != before;
    std::this_thread::sleep_for(nap_time(Clock::now() - start, turn.outlook));
  }
  return true;
}

}  // namespace clq::schedule
