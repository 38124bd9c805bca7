#include "rig.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "clq/schedule/engine.hpp"

namespace schedule_test {
namespace {

constexpr Duration step_time = 1us;
/// An engine that is still not at rest after this much time, or so many steps, never will be.
constexpr Duration patience = 100 * ages;
constexpr std::size_t most_steps = 1'000'000;
/// The driver blocks the caller at about this many pending steps.
constexpr std::size_t blocking_depth = 1000;

struct Buffer : Memory {
  std::unique_ptr<backend::Allocation> allocation;
};

}  // namespace

Environment make_environment(backend::Device& device, Executor& workers, Executor& janitors, Executor& copiers) {
  return {device, workers, janitors, copiers};
}

Ref<Command> make_command(Operation operation, const std::vector<Command*>& after) {
  Ref<Command> command = make_ref<Command>();
  command->operation = std::move(operation);
  for (Command* before : after) command->edges.push_back({before, false});
  return command;
}

Rig::Rig(const Options& options) : device(options.device), random_(options.device.seed) {
  Environment environment = make_environment(device, workers, janitors, copiers);
  environment.now = [this] { return device.now(); };
  environment.replay = options.replay;
  engine_ = std::make_unique<Engine>(std::move(environment));
}

// The test's own variables are gone by now, so work that is still pending is cut off and not run.
// NOLINTNEXTLINE(bugprone-exception-escape): a wild access by the simulated device then ends the test
Rig::~Rig() {
  EXPECT_LT(device.counts().deepest_stream, blocking_depth);
  device.fault();
  workers.paused = janitors.paused = copiers.paused = false;
  for (const Ref<Event>& event : events_) {
    if (!event->sequence && !event->ended()) fail(event.get());
  }
  for (const Ref<Queue>& each : queues_) flush(*each);
  settle();
  for (const Ref<Queue>& each : queues_) EXPECT_FALSE(each->close()) << "a command never ended";
  EXPECT_EQ(engine_->ended(), engine_->inbox().enqueued());
}

Queue& Rig::new_queue(bool in_order) { return *queues_.emplace_back(make_ref<Queue>(in_order)); }

Ref<Kernel> Rig::new_kernel(const std::string& name) {
  Ref<Kernel> kernel = make_ref<Kernel>();
  kernel->name = name;
  kernel->entry.flavour = ++kernels_;
  kernel->function = &kernel->entry;
  kernel->argument_bytes = sizeof(Arguments);
  return kernel;
}

void Rig::retire(Kernel& kernel) {
  kernel.obsolete = true;
  engine_->inbox().push({Message::Kind::sweep, nullptr});
}

Ref<Memory> Rig::new_buffer(std::size_t bytes) {
  const Ref<Buffer> buffer = make_ref<Buffer>();
  buffer->allocation = device.allocate(bytes);
  buffer->address = buffer->allocation->address;
  buffer->size = bytes;
  std::memset(backend::pointer_to(buffer->address), 0, bytes);
  return buffer;
}

void Rig::discard(std::unique_ptr<backend::Resource> resource) { engine_->inbox().discard(std::move(resource)); }

Event* Rig::launch(Queue& on, const Ref<Kernel>& kernel, const Ref<Memory>& memory, Arguments arguments,
                   std::size_t items, const Events& after) {
  arguments.id = next_id();
  const auto bytes = std::as_bytes(std::span(&arguments, 1));
  Launch operation{.code = kernel, .range = {.global = {items, 1, 1}}};
  operation.arguments.assign(bytes.begin(), bytes.end());
  operation.uses.push_back({memory});
  return enqueue(on, std::move(operation), after);
}

Event* Rig::copy(Queue& on, const Ref<Memory>& memory, Address to, Address from, std::size_t bytes,
                 const Events& after) {
  return enqueue(on, Copy{{{to}, {from}, {bytes}}, memory, memory}, after);
}

Event* Rig::fill(Queue& on, const Ref<Memory>& memory, Address to, std::size_t bytes, Word value, const Events& after) {
  Fill operation{{to}, {bytes}, memory, sizeof value};
  std::memcpy(operation.pattern.data(), &value, sizeof value);
  return enqueue(on, std::move(operation), after);
}

Event* Rig::transfer(Queue& on, Direction direction, const Ref<Memory>& memory, const Place& on_device,
                     const Place& host, const Extent& extent, const Events& after) {
  return enqueue(on, Transfer{direction, on_device, host, extent, memory}, after);
}

Event* Rig::write(Queue& on, const Ref<Memory>& to, const void* from, const Events& after) {
  return transfer(on, Direction::upload, to, {to->address}, {backend::address_of(from)}, {to->size}, after);
}

Event* Rig::read(Queue& on, const Ref<Memory>& from, void* to, const Events& after) {
  return transfer(on, Direction::download, from, {from->address}, {backend::address_of(to)}, {from->size}, after);
}

Event* Rig::host_task(Queue& on, std::function<void()> body, const Events& after) {
  const auto noted = [this, index = events_.size(), body = std::move(body)] {
    EXPECT_EQ(std::exchange(events_[index]->on_host, device.tick()), 0U) << "a host task ran twice";
    body();
  };
  return enqueue(on, HostTask{noted}, after);
}

Event* Rig::marker(Queue& on, const Events& after, Ordering ordering) { return enqueue(on, Marker{}, after, ordering); }

Event& Rig::new_event() {
  const Word id = next_id();
  Event& event = *events_.emplace_back(make_ref<Event>());
  event.id = id;
  return event;
}

Event* Rig::enqueue(Queue& on, Operation operation, const Events& after, Ordering ordering) {
  Event& event = new_event();
  event.is_kernel = std::holds_alternative<Launch>(operation);
  if (event.is_kernel && percent_in_stream_tasks != 0 && random_() % 100 < percent_in_stream_tasks) {
    const auto launch = std::make_shared<Launch>(std::get<Launch>(operation));
    operation = StreamWork{[launch, then = in_stream_task](void* stream) {
      static_cast<backend::Stream*>(stream)->submit(launch->work());
      then();
    }};
  }
  event.operation = std::move(operation);
  event.priority = on.priority;
  event.observed = true;
  if (on.profiling) event.times = std::make_unique<Times>(Times{.queued = device.now()});
  for (Event* before : after) {
    if (before == nullptr) continue;
    event.edges.push_back({before, false});
    event.follows.push_back(before);
  }
  if (on.in_order && on.last != nullptr) event.follows.push_back(on.last);
  on.last = &event;
  pending_.push_back(&event);

  on.append(event, ordering);
  engine_->inbox().push({Message::Kind::enqueue, &event});
  if (random_() % 4 == 0) step();  // The engine's thread runs beside the program's.
  return &event;
}

Event* Rig::gate() {
  Event& event = new_event();
  event.operation = Gate{};
  event.publish(Status::submitted);
  return &event;
}

void Rig::open(Event* gate) { end_gate(gate, nullptr); }

void Rig::fail(Event* gate) {
  const Ref<Failure> failure = make_ref<Failure>(Failure::Cause::program, "the gate failed", -1);
  failure->see();
  end_gate(gate, failure);
}

void Rig::end_gate(Event* gate, Ref<Failure> failure) {
  gate->over = gate->on_host = device.tick();
  gate->cause = std::move(failure);
  gate->publish(gate->cause ? Status::failed : Status::complete);
  engine_->inbox().push({Message::Kind::finish, gate});
}

bool Rig::step() {
  const bool moved = engine_->step();
  check_ends();
  const bool has_jobs = run_some_jobs();
  device.pass(step_time);
  return moved || has_jobs;
}

bool Rig::run_some_jobs() {
  bool has_jobs = false;
  for (ManualExecutor* executor : {&workers, &janitors, &copiers}) {
    if (executor->paused || executor->jobs.empty()) continue;
    has_jobs = true;
    if (random_() % 3 != 0) continue;
    std::swap(executor->jobs.front(), executor->jobs[random_() % executor->jobs.size()]);
    const std::function<void()> job = std::move(executor->jobs.front());
    executor->jobs.pop_front();
    job();
  }
  return has_jobs;
}

bool Rig::run_until(const std::function<bool()>& done) {
  Time moved_at = device.now();
  for (std::size_t steps = 0; !done(); ++steps) {
    const Duration still = device.now() - moved_at;
    if (steps == most_steps || still > patience) {
      ADD_FAILURE() << "the engine neither gets on nor comes to rest";
      return false;
    }
    if (step()) {
      moved_at = device.now();
      continue;
    }
    const Outlook outlook = engine_->outlook();
    if (!outlook.busy && !outlook.on_device) return done();
    device.pass(still / 16);
  }
  return true;
}

void Rig::run_for(Duration time) {
  const Time until = device.now() + time;
  if (!run_until([&] { return device.now() >= until; })) device.pass(until - device.now());
}

void Rig::settle() {
  run_until([] { return false; });
}

void Rig::flush(Queue& on) { engine_->inbox().push({Message::Kind::flush, &on}); }

bool Rig::wait(Event* event) {
  event->awaited = true;
  if (!event->announced.exchange(true)) engine_->inbox().push({Message::Kind::wait, event});
  run_until([event] { return event->ended(); });
  return event->complete();
}

bool Rig::finish(Queue& on) {
  std::vector<Ref<Command>> sinks = on.sinks();
  for (const Ref<Command>& sink : sinks) sink->awaited = true;
  flush(on);
  const bool ended = run_until([&sinks] {
    while (!sinks.empty() && sinks.back()->ended()) sinks.pop_back();
    return sinks.empty();
  });
  on.prune();
  return ended;
}

void Rig::check_ends() {
  if (std::exchange(checked_at_, engine_->ended()) == engine_->ended()) return;
  std::size_t kept = 0;
  for (Event* event : pending_) event->ended() ? check(*event) : void(pending_[kept++] = event);
  pending_.resize(kept);
}

void Rig::check(Event& event) {
  for (const Event* before : event.follows) {
    const bool excused = event.failed() && !before->sequence;
    EXPECT_TRUE(before->ended() || excused) << "event " << event.id << " ended before event " << before->id;
    event.over = std::max(event.over, before->over);
  }
  if (event.on_host != 0) {
    EXPECT_GT(event.on_host, event.over) << "host task " << event.id << " ran too early";
    event.over = event.on_host;
  } else if (event.is_kernel && event.complete()) {
    const Run& ran = run(&event);
    EXPECT_EQ(ran.submissions, 1) << "kernel " << event.id;
    EXPECT_NE(ran.ended, 0U) << "kernel " << event.id << " is complete, and its work is not";
    EXPECT_GT(ran.started, event.over) << "kernel " << event.id << " ran too early";
    event.over = ran.ended;
  } else if (event.is_kernel && !device.faulted()) {
    const bool threw = !event.inherited && event.failure()->thrown;
    EXPECT_EQ(run(&event).submissions, threw ? 1 : 0) << "kernel " << event.id << " has failed, and yet it ran";
    EXPECT_TRUE(!threw || run(&event).ended != 0) << "stream task " << event.id << " has ended, and its work has not";
  }
}

}  // namespace schedule_test
