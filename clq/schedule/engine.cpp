#include "clq/schedule/engine.hpp"

#include <algorithm>
#include <set>

#include "clq/base/log.hpp"
#include "clq/schedule/lineage.hpp"
#include "clq/schedule/observer.hpp"
#include "clq/schedule/piece.hpp"
#include "clq/schedule/roaming.hpp"

namespace clq::schedule {
namespace {

/// A flood of enqueues must not keep the lanes waiting.
constexpr std::size_t messages_per_step = 2 * most_batch_size;
constexpr std::size_t messages_ahead = 4;

/// Past either bound, garbage is destroyed even though the device is busy.
constexpr std::size_t most_garbage = 1024;
constexpr std::size_t most_garbage_bytes = std::size_t{1} << 30;

/// Makes a command's times agree with each other and with its edges, keeping its length if that can be done.
void settle_times(const Command& command, Time now) {
  Times& times = *command.times;
  if (times.submitted == Time{}) times.submitted = now;
  if (times.started == Time{}) times.started = now;
  if (times.ended == Time{}) times.ended = now;
  Time earliest = times.submitted;
  for (const Edge& edge : command.edges) {
    if (edge.from->times) earliest = std::max(earliest, edge.from->times->ended);
  }
  const Duration length = std::max(times.ended - times.started, Duration::zero());
  times.started = std::max(std::min(times.started, now - length), earliest);
  times.ended = std::max(std::min(times.started + length, now), times.started);
}

void extend_times(Times& times) {
  if (const Ref<Command> first = std::move(times.first)) {
    times.submitted = first->times->submitted;
    times.started = first->times->started;
  }
}

}  // namespace

Engine::Engine(Environment environment)
    : environment_(std::move(environment)),
      fences_(environment_.device),
      graph_([this](Command& command) { on_end(command); }),
      router_(environment_.device),
      lanes_(environment_, fences_),
      dispatcher_(environment_, graph_, router_, lanes_),
      recorder_(environment_, router_, inbox_),
      replayer_(environment_, graph_, router_, lanes_, recorder_),
      uploads_(Direction::upload, environment_, fences_),
      downloads_(Direction::download, environment_, fences_),
      loans_(environment_, graph_, lanes_, inbox_) {}

// NOLINTNEXTLINE(bugprone-exception-escape): it sees an allocation in shrinking an empty vector
bool Engine::step() noexcept {
  const NoProgramCode no_program_code;
  const backend::Device::Scope scope(environment_.device);
  bool moved = true;
  try {
    moved = advance();
  } catch (const std::exception& error) {
    fault(error.what());
  }
  ended_.store(graph_.ended(), std::memory_order_relaxed);
  return moved;
}

bool Engine::advance() {
  bool moved = read_messages();
  route_released();
  if (fault_) {
    replayer_.abandon();
  } else if (replayer_.step(dispatcher_.has_work())) {
    moved = true;
  }
  route_released();
  if (dispatcher_.has_work()) {
    dispatcher_.dispatch();
    route_released();
    moved = true;
  }
  moved = poll() || moved;
  route_released();
  if (!garbage_.empty()) collect_garbage();
  return moved;
}

bool Engine::read_messages() {
  if (next_message_ == messages_.size()) {
    if (inbox_.posted() == read_) return false;
    messages_.clear();
    next_message_ = 0;
    inbox_.take(messages_);
  }
  const std::size_t end = std::min(messages_.size(), next_message_ + messages_per_step);
  while (next_message_ < end) {
    // Another core has just written these commands.
    if (next_message_ + messages_ahead < end)
      prefetch(messages_[next_message_ + messages_ahead].subject.get(), sizeof(Command));
    Message message = std::move(messages_[next_message_++]);
    ++read_;
    read(message);
  }
  return true;
}

void Engine::read(Message& message) {
  Counted* const subject = message.subject.get();
  switch (message.kind) {
    case Message::Kind::enqueue:
      admit(Ref<Command>(static_cast<Command*>(message.subject.detach()), false));
      break;
    case Message::Kind::finish:
      graph_.finish(*static_cast<Command*>(subject));
      break;
    case Message::Kind::returned:
      loans_.returned(*static_cast<Command*>(subject));
      break;
    case Message::Kind::fetched:
      graph_.released().push_back(static_cast<Command*>(subject));
      break;
    case Message::Kind::flush:
      recorder_.cut(*static_cast<Sequence*>(subject));
      break;
    case Message::Kind::wait:
      recorder_.cut_for(*static_cast<Command*>(subject));
      break;
    case Message::Kind::cut_short:
      cut_short(*static_cast<Lineage*>(subject), graph_);
      break;
    case Message::Kind::discard:
      garbage_bytes_ += static_cast<Garbage*>(subject)->bytes;
      garbage_.push_back(std::move(message.subject));
      break;
    case Message::Kind::sweep:
      recorder_.sweep();
      break;
  }
}

void Engine::admit(Ref<Command> command) {
  if (command->roams) replace_remote_predecessors(*command, inbox_);
  if (fault_) {
    command->cause = fault_;
    command->inherited = true;
  } else {
    router_.classify(*command);
    if (environment_.serial) turns_.admit(*command);
    if (environment_.replay) recorder_.add(*command);
  }
  graph_.admit(std::move(command));
}

void Engine::route_released() {
  std::vector<Command*>& released = graph_.released();
  // NOLINTNEXTLINE(modernize-loop-convert): it grows
  for (std::size_t next = 0; next < released.size(); ++next) {
    prefetch_ahead<Command*>(released, released[next]);
    if (Command* command = std::exchange(released[next], nullptr)) route(*command);
  }
  released.clear();
  if (environment_.serial) pass_turn();
}

void Engine::pass_turn() {
  std::vector<Command*>& released = graph_.released();
  // What a turn releases at once is in line before the next is given.
  while (Command* const command = turns_.next()) {
    route(*command);
    while (!released.empty()) {
      Command* const last = released.back();
      released.pop_back();
      route(*last);
    }
  }
}

void Engine::route(Command& command) {
  if (command.batch) return replayer_.add(command);
  if (fault_ && !command.cause) {
    command.cause = fault_;
    command.inherited = true;
  }
  if (environment_.serial && !turns_.may_run(command)) return;
  if (command.roams && !command.cause && !try_claim(command.operation, true)) return fetch_for(command);
  if (std::holds_alternative<HostTask>(command.operation)) return start_task(command);
  if (command.cause || (command.unended == 0 && std::holds_alternative<Marker>(command.operation))) {
    return graph_.finish(command);
  }
  if (command.route == Route::loan) return loans_.add(command);
  if (command.route == Route::mailbox) return deliver(command);
  if (command.route == Route::stager) {
    if (command.times) command.times->submitted = command.times->started = environment_.now();
    command.publish(Status::submitted);
    return (std::get<Transfer>(command.operation).direction == Direction::upload ? uploads_ : downloads_).add(command);
  }

  try {
    if (router_.equip(command)) return dispatcher_.add(command);
  } catch (const backend::Error&) {
    return graph_.fail(command, Failure::current(command.label()));
  }
  if (std::holds_alternative<Launch>(command.operation)) return slotless_.push_back(&command);
  // The slots may all be behind a long kernel, and this transfer must not wait for that.
  command.route = Route::stager;
  graph_.hold_until_ends(command);
}

void Engine::fetch_for(Command& command) {
  if (command.unended != 0) return graph_.hold_until_ends(command);  // Nothing else may fail it while a worker has it.
  command.roams = false;
  environment_.workers.post([this, needy = Ref<Command>(&command)] {
    try {
      claim(needy->operation);
    } catch (...) {
      needy->cause = Failure::current(needy->label());
    }
    inbox_.push({Message::Kind::fetched, needy});
    inbox_.rouse();
  });
}

// A task that has failed already goes to a worker too: its captures' destructors are program code, and run before it
// ends.
void Engine::start_task(Command& command) {
  const bool skipped = command.cause != nullptr;
  if (command.times) command.times->submitted = environment_.now();
  if (!skipped) command.publish(Status::submitted);
  environment_.workers.post([this, skipped, task = Ref<Command>(&command)] {
    std::function<void()> body = std::exchange(std::get<HostTask>(task->operation).body, nullptr);
    if (!skipped) {
      if (task->times) task->times->started = environment_.now();
      task->publish(Status::running);
      try {
        const auto run = [&] { task->sequence->run_task(body); };
        environment_.observer != nullptr ? environment_.observer->run_task(*task, run) : run();
      } catch (...) {
        task->cause = Failure::current(task->label());
      }
      if (task->times) task->times->ended = environment_.now();
    } else if (environment_.observer != nullptr) {
      environment_.observer->run_task(*task, [] {});
    }
    body = nullptr;
    inbox_.push({Message::Kind::finish, task});
    inbox_.rouse();
  });
}

void Engine::deliver(Command& command) {
  const std::shared_ptr<Mailbox> box = std::get<Letter>(command.operation).box;
  if (std::ranges::count(mailboxes_, box) == 0) mailboxes_.push_back(box);
  box->add(command);
}

bool Engine::poll_mailboxes() {
  bool moved = false;
  const Time now = environment_.now();
  for (const std::shared_ptr<Mailbox>& box : mailboxes_) moved = box->step(graph_, now) || moved;
  std::erase_if(mailboxes_, [](const std::shared_ptr<Mailbox>& box) { return !box->active(); });
  return moved;
}

bool Engine::poll() {
  bool moved = false;
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    if (lanes_[lane].idle() || !lanes_[lane].poll(finished_)) continue;
    dispatcher_.lane_moved(lane);
    replayer_.lane_moved();
    moved = true;
  }
  moved = uploads_.step(finished_) || moved;
  moved = downloads_.step(finished_) || moved;
  for (Command*& command : finished_) conclude(*std::exchange(command, nullptr));
  finished_.clear();
  moved = loans_.step() || moved;
  return (!mailboxes_.empty() && poll_mailboxes()) || moved;
}

// Standard output may be a full pipe, so a worker does the printing.
void Engine::conclude(Command& command) {
  const std::string_view records = Router::printed(command);
  if (records.empty()) return graph_.finish(command);
  environment_.workers.post([this, records, launch = Ref<Command>(&command)] {
    try {
      std::get<Launch>(launch->operation).code->print(records);
    } catch (...) {
      launch->cause = Failure::current(launch->label());
    }
    inbox_.push({Message::Kind::finish, launch});
    inbox_.rouse();
  });
}

void Engine::on_end(Command& command) {
  if (!slotless_.empty() && std::holds_alternative<Launch>(command.operation) && command.slot != 0) {
    graph_.released().push_back(slotless_.front());
    slotless_.pop_front();
  }
  router_.settle(command);
  loans_.settle(command);
  if (environment_.serial) turns_.ended(command);
  if (command.times) settle_times(command, environment_.now());
  if (environment_.observer != nullptr) environment_.observer->ended(environment_.device, command);
  if (command.times) extend_times(*command.times);
  if (command.cause && (!command.inherited || command.cause->fatal()) && !command.cause->reported.exchange(true)) {
    log(LogLevel::error, command.cause->message);
    environment_.workers.post([sequence = command.sequence, failure = command.cause] { sequence->report(*failure); });
  }
}

void Engine::collect_garbage() {
  const bool idle = lanes_.idle() && !dispatcher_.has_work();
  if (!idle && garbage_.size() < most_garbage && garbage_bytes_ < most_garbage_bytes) return;
  garbage_bytes_ = 0;
  // In order, also from one job to the next: a graph comes before its module.
  auto done = std::make_shared<std::promise<void>>();
  environment_.janitors.post(
      [garbage = std::exchange(garbage_, {}), before = std::exchange(collected_, done->get_future()), done]() mutable {
        if (before.valid()) before.wait();
        for (Ref<Counted>& one : garbage) one.reset();
        done->set_value();
      });
}

// The device is lost, or the engine's own books can no longer be trusted. Everything pending fails, and all to come.
void Engine::fault(std::string_view what) {
  std::erase(finished_, nullptr);
  std::vector<Command*> lost = std::exchange(finished_, {});
  for (std::size_t lane = 0; lane < lane_count; ++lane) lanes_[lane].abandon(lost);
  std::set<std::string> kernels;
  for (const Command* command : lost) {
    if (const auto* launch = std::get_if<Launch>(&command->operation)) kernels.insert(launch->code->name);
    if (const auto* run = std::get_if<PieceRun>(&command->operation)) {
      for (const Piece::Node& node : run->piece->nodes) {
        if (const auto* launch = std::get_if<Launch>(&node.operation)) kernels.insert(launch->code->name);
      }
    }
  }
  for (const std::shared_ptr<Mailbox>& box : mailboxes_) {
    if (box->running()) kernels.insert(box->launch().code->name);
    box->abandon(lost);
  }
  if (!fault_) {
    std::string in_flight;
    for (const std::string& name : kernels)
      in_flight.append(in_flight.empty() ? " with these kernels in flight: " : ", ").append(name);
    fault_ = make_ref<Failure>(Failure::Cause::device_lost, concat("the device failed", in_flight, " (", what, ")"));
  }

  dispatcher_.abandon(lost);
  loans_.abandon(lost);
  replayer_.abandon();
  uploads_.abandon(fault_);
  downloads_.abandon(fault_);
  lost.insert(lost.end(), slotless_.begin(), slotless_.end());
  slotless_.clear();
  graph_.fail_gated(fault_);
  for (Command* command : lost) graph_.fail(*command, fault_);
}

Outlook Engine::outlook() {
  Outlook outlook;
  outlook.busy = inbox_.posted() != read_ || dispatcher_.has_work() || replayer_.keeps_commands() || !uploads_.idle() ||
                 !downloads_.idle() || !graph_.released().empty();
  const Time now = environment_.now();
  const bool batch_waits = replayer_.wants_lane();
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    if (!lanes_[lane].idle()) lanes_[lane].foresee(outlook, batch_waits ? 0 : dispatcher_.wanted(lane), now);
  }
  loans_.foresee(outlook);
  for (const std::shared_ptr<Mailbox>& box : mailboxes_) box->foresee(outlook, now);
  return outlook;
}

}  // namespace clq::schedule
