#include "clq/inspect/inspector.hpp"

#include <unistd.h>

#include <cstdlib>

#include "clq/base/log.hpp"
#include "clq/inspect/checker.hpp"
#include "clq/inspect/mappings.hpp"
#include "clq/inspect/nvtx.hpp"
#include "clq/inspect/report.hpp"
#include "clq/inspect/timeline.hpp"

namespace clq::inspect {
namespace {

using namespace schedule;

/// A wait for a user event that takes this long is worth a word.
constexpr Duration stuck_time = 2s;

/// A command's memo before it is enqueued. Immutable once a command has been enqueued or recorded with it.
struct Description : Counted {
  std::string label;  // If it is not empty, `touches` counts too.
  std::vector<Touch> touches;
  const CallSite* site = nullptr;
};

/// A command's memo from then on.
struct Record : Counted {
  Trail trail;
  Ref<Checker::Node> node;
  std::uint64_t range = 0;
};

Record& record_of(const Command& command) { return static_cast<Record&>(*command.memo); }

std::vector<Touch>& described_touches(Command& command) { return static_cast<Description&>(*command.memo).touches; }

Checker::Queue& queue_of(Sequence& sequence) {
  if (!sequence.memo) sequence.memo = make_ref<Checker::Queue>();
  return static_cast<Checker::Queue&>(*sequence.memo);
}

struct ActivityOf {
  Activity operator()(const Marker& /*marker*/) const { return Activity::marker; }
  Activity operator()(const Gate& /*gate*/) const { return Activity::user_event; }
  Activity operator()(const Launch& /*launch*/) const { return Activity::kernel; }
  Activity operator()(const Copy& /*copy*/) const { return Activity::copy; }
  Activity operator()(const Fill& /*fill*/) const { return Activity::copy; }
  Activity operator()(const Transfer& /*transfer*/) const { return Activity::copy; }
  Activity operator()(const HostTask& /*task*/) const { return Activity::host_task; }
  Activity operator()(const StreamWork& /*work*/) const { return Activity::stream_task; }
  Activity operator()(const PieceRun& /*run*/) const { return Activity::graph; }
  Activity operator()(const Letter& /*letter*/) const { return Activity::message; }
};

Checker::Kind kind_of(Activity activity) {
  if (activity == Activity::user_event) return Checker::Kind::gate;
  return activity == Activity::host_task ? Checker::Kind::task : Checker::Kind::command;
}

Timeline::Step step_of(const Command& command) {
  Timeline::Step step{&record_of(command).trail};
  for (const Edge& edge : command.edges) step.after.push_back(&record_of(*edge.from).trail);
  return step;
}

Checker::Entry entry_of(const Command& command, Ordering ordering) {
  const bool in_order = command.sequence->in_order();
  Checker::Entry entry{.after_all = in_order || ordering.after_all, .before_all = !in_order && ordering.before_all};
  for (const auto& [from, from_queue_order, remote] : command.edges) {
    (from_queue_order ? entry.also_after : entry.wait_list).push_back(record_of(*from).node);
    if (from->sequence == command.sequence) entry.same_queue.push_back(record_of(*from).node);
  }
  return entry;
}

bool wants_timeline(const Settings& chosen) { return chosen.stats || !chosen.trace.empty() || !chosen.dot.empty(); }

bool wants_ranges(const Settings& chosen) { return chosen.nvtx && nvtx::has_listener(); }

}  // namespace

Inspector* Inspector::of_process() {
  static Inspector* const only = []() -> Inspector* {
    const Settings& chosen = settings();
    if (chosen.check == CheckLevel::off && !wants_timeline(chosen) && !wants_ranges(chosen)) return nullptr;
    auto* const made = new Inspector(chosen);
    static const pid_t owner = getpid();
    // glibc lets a handler call exit: the remaining handlers still run, and the later status counts.
    const auto at_exit = [](int status, void* inspector) {
      if (getpid() == owner && static_cast<Inspector*>(inspector)->close() && status == 0) std::exit(conflict_status);
    };
    on_exit(at_exit, made);
    return made;
  }();
  return only;
}

Inspector::Inspector(const Settings& chosen) : marks_ranges_(wants_ranges(chosen)) {
  if (wants_timeline(chosen)) timeline_ = std::make_unique<Timeline>(chosen);
  if (chosen.check == CheckLevel::off) return;
  report_ = std::make_unique<Report>(chosen.check, sites_);
  mappings_ = std::make_unique<Mappings>();
  checker_ = std::make_unique<Checker>(
      [this](const Conflict& conflict) { listener_ ? listener_(conflict) : report_->conflict(conflict); });
}

Inspector::~Inspector() = default;

// After a failure, which can only be a lack of memory, some memo may be missing. The program goes on without us.
void Inspector::attempt(const auto& body) noexcept {
  if (broken_) return;
  try {
    body();
  } catch (const std::exception& error) {
    if (broken_.exchange(true)) return;
    print_line("the check, the trace and the figures end here:");
    print_line(error.what());
  }
}

bool Inspector::close() {
  if (timeline_) timeline_->close();
  return report_ && report_->close(checker_->unchecked(), checker_->forgotten());
}

void Inspector::created(Memory& memory, bool own_memory) {
  if (!checks()) return;
  attempt([&] {
    const Ref<BufferMemo> memo = make_ref<BufferMemo>();
    memo->number = ++buffers_;
    memo->address = memory.address;
    memo->size = memory.size;
    memo->own_memory = own_memory;
    memo->site = sites_.capture();
    memory.memo = memo;
  });
}

void Inspector::created(Command& gate) {
  attempt([&] { admit(gate, {}, nullptr); });
}

void Inspector::describe(Command& command, std::string label, std::vector<Touch> touches) {
  attempt([&] {
    const Ref<Description> description = make_ref<Description>();
    description->label = std::move(label);
    description->touches = std::move(touches);
    command.memo = description;
  });
}

void Inspector::maps(Command& command, const Memory& memory, const void* pointer, std::size_t size) {
  if (!checks()) return;
  const Address begin = backend::address_of(pointer);
  attempt([&] { mappings_->map(memory.memo.get(), {begin, begin + size}, described_touches(command)); });
}

void Inspector::unmaps(Command& command, const Memory& memory, const void* pointer) {
  if (!checks()) return;
  attempt([&] { mappings_->unmap(memory.memo.get(), backend::address_of(pointer), described_touches(command)); });
}

void Inspector::recorded(Command& command, const void* call_site) {
  if (!checks()) return;
  attempt([&] {
    const Ref<Description> description = make_ref<Description>();
    if (const auto* given = static_cast<const Description*>(command.memo.get())) {
      description->label = given->label;
      description->touches = given->touches;
    }
    description->site = sites_.capture(call_site);
    command.memo = description;
  });
}

void Inspector::enqueued(Command& command, Ordering ordering, const void* call_site) {
  attempt([&] { admit(command, ordering, call_site); });
}

void Inspector::admit(Command& command, Ordering ordering, const void* call_site) {
  const Ref<const Description> given = boost::static_pointer_cast<const Description>(command.memo);
  const bool described = given && !given->label.empty();
  const Ref<Record> record = make_ref<Record>();
  command.memo = record;
  Trail& trail = record->trail;
  trail.number = ++commands_;
  trail.label = described ? given->label : ordering.before_all ? "barrier" : printable(command.label());
  trail.activity = std::visit(ActivityOf{}, command.operation);

  if (marks_ranges_ && command.sequence) record->range = nvtx::start_range(trail.label, trail.number);
  if (timeline_) {
    if (command.sequence && !command.times) {
      command.times = std::make_unique<Times>(Times{.queued = Clock::now(), .profiled = false});
    }
    timeline_->enqueued(step_of(command));
  }
  if (!checks()) return;

  Checker::Node& node = *(record->node = make_ref<Checker::Node>());
  node.kind = kind_of(trail.activity);
  node.actor = make_ref<Actor>();
  node.actor->number = trail.number;
  node.actor->label = trail.label;
  node.actor->site = given && given->site != nullptr ? given->site : sites_.capture(call_site);
  if (!command.sequence) return;
  std::optional<std::vector<Touch>> touches = described ? given->touches : touches_of(command.operation);
  report_->enqueued(*node.actor, !touches);
  if (touches) node.touches = *std::move(touches);
  if (!described) mappings_->add_uses(node.touches);
  checker_->add(record->node, queue_of(*command.sequence), entry_of(command, ordering));
}

void Inspector::opened(const Command& gate) {
  attempt([&] {
    const bool fails = gate.cause != nullptr;
    const Time now = Clock::now();
    if (timeline_) timeline_->ended(step_of(gate), {nullptr, std::nullopt, now, now}, fails);
    if (checks()) checker_->open(record_of(gate).node, fails);
  });
}

void Inspector::waited(const Command& command) {
  attempt([&] {
    if (timeline_) {
      timeline_->waited(record_of(command).trail);
      timeline_->flush(record_of(command).trail);
    }
    if (checks()) checker_->waited(record_of(command).node);
  });
}

Ref<Counted> Inspector::finishing(Sequence& sequence) {
  Ref<Counted> memo;
  if (checks()) attempt([&] { memo = checker_->end_of(queue_of(sequence)); });
  return memo;
}

void Inspector::finished(const Ref<Counted>& memo) {
  attempt([&] {
    if (timeline_) timeline_->flush();
    if (memo) checker_->waited(boost::static_pointer_cast<Checker::Node>(memo));
  });
}

void Inspector::waiting(std::span<const Command* const> commands, Duration time) {
  attempt([&] {
    if (!checks() || time < stuck_time) return;
    std::vector<Ref<Checker::Node>> nodes;
    for (const Command* command : commands) nodes.push_back(record_of(*command).node);
    for (const Ref<const Actor>& gate : checker_->gates_holding(nodes)) report_->stuck(*gate, time);
  });
}

void Inspector::run_task(const Command& task, const std::function<void()>& body) {
  checks() && !broken_ ? checker_->run(record_of(task).node, Checker::Code::task, body) : body();
}

void Inspector::run_callback(const Command& command, bool is_cleanup, const std::function<void()>& body) {
  const Checker::Code code = is_cleanup ? Checker::Code::cleanup : Checker::Code::callback;
  checks() && !broken_ ? checker_->run(record_of(command).node, code, body) : body();
}

void Inspector::replayed(const backend::Device& device, std::span<Command* const> commands, Time start, Time end) {
  attempt([&] {
    std::vector<Timeline::Step> members;
    for (const Command* command : commands) members.push_back(step_of(*command));
    timeline_->replayed(members, {&device, static_cast<unsigned>(commands.front()->mark.lane), start, end});
  });
}

void Inspector::ended(const backend::Device& device, const Command& command) {
  attempt([&] {
    if (marks_ranges_) nvtx::end_range(record_of(command).range);
    if (!timeline_) return;
    Timeline::Run run{&device, std::nullopt, command.times->started, command.times->ended};
    // A stream task's lane only waits for it.
    const bool on_lane = command.mark.position != 0 && !std::holds_alternative<StreamWork>(command.operation);
    if (on_lane) run.lane = static_cast<unsigned>(command.mark.lane);
    timeline_->ended(step_of(command), run, command.cause != nullptr);
  });
}

}  // namespace clq::inspect
