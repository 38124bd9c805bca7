#include "clq/schedule/replayer.hpp"

#include <algorithm>

#include "clq/base/log.hpp"

namespace clq::schedule {
namespace {

using Stage = Command::Stage;

/// Kept commands go ahead when the program pauses for this long, and a little longer for each that is kept: the more
/// there are, the more is lost by giving up.
constexpr Duration pause_time = 50us;
constexpr Duration pause_per_command = 250ns;
/// They also go ahead if the program takes longer than this for each, since the lanes would have kept up with it.
constexpr Duration enqueue_time = 2us;
/// After so many such batches in a row, commands are kept back for a pattern only once in a while.
constexpr unsigned most_pauses = 3;
constexpr unsigned retry_period = 32;
/// How many of the dispatcher's windows a batch lets go by for the sake of a predecessor.
constexpr unsigned most_waits = 128;

Duration segment_cost(const Pattern::Segment& segment, Duration dearest) {
  const Duration in_series = dearest * static_cast<Duration::rep>(segment.commands.size());
  return std::min(in_series, segment.pace->last.value_or(in_series));
}

}  // namespace

void Replayer::add(Command& command) {
  if (!std::exchange(command.batch->due, true)) due_.push_back(command.batch);
}

bool Replayer::step(bool backlog) {
  bool decided = false;
  for (auto next = due_.begin(); next != due_.end();) {
    const Verdict verdict = decide(**next, backlog || decided);
    if (verdict == Verdict::keep) {
      ++next;
      continue;
    }
    dissolve(**next);
    next = due_.erase(next);
    decided = true;
    if (verdict == Verdict::launched) break;
  }
  return decided;
}

Replayer::Verdict Replayer::decide(Batch& batch, bool backlog) {
  if (!batch.closed) {
    const Verdict verdict = decide_open(batch);
    if (!batch.closed) return verdict;
  }
  if (!batch.pattern || !batch.pattern->usable()) return Verdict::stream;
  if (std::exchange(batch.deferred_at, std::nullopt) == lane_moves_) {
    batch.deferred_at = lane_moves_;
    return Verdict::keep;
  }
  const Verdict verdict = describe(batch, backlog);
  return verdict == Verdict::launched ? place(batch) : verdict;
}

Replayer::Verdict Replayer::decide_open(Batch& batch) {
  const auto worth_waiting = [](const Ref<Pattern>& one) {
    return one->usable() && (one->pauses < most_pauses || one->pauses % retry_period == 0);
  };
  if (std::ranges::any_of(batch.candidates, worth_waiting)) {
    const std::size_t size = batch.members.size();
    const Time now = environment_.now();
    if (batch.seen_size == 0) batch.kept_until = now + pause_time;
    if (const std::size_t added = size - std::exchange(batch.seen_size, size); added != 0) {
      batch.seen_at = now;
      batch.kept_until += enqueue_time * static_cast<Duration::rep>(added);
    }
    const Time paused = batch.seen_at + pause_time + pause_per_command * static_cast<Duration::rep>(size);
    if (now < std::min(paused, batch.kept_until)) return Verdict::keep;

    const auto is_whole = [size](const Ref<Pattern>& one) { return one->shape.size() == size; };
    if (std::ranges::any_of(batch.candidates, is_whole)) recorder_.close(batch);
  }
  for (const Ref<Pattern>& pattern : batch.candidates) pattern->pauses += pattern->usable() ? 1 : 0;
  return Verdict::stream;
}

// Fills in the window, and answers `launched` if the batch may be.
Replayer::Verdict Replayer::describe(Batch& batch, bool backlog) {
  window_.outside.clear();
  dearest_ = {};
  bool only_first_waits = batch.pattern->shape.has_one_root();
  for (Command* const& command : batch.members) {
    prefetch_ahead<Command*>(batch.members, command);
    const std::optional<Duration> cost = router_.task(*command).cost;
    if (command->cause || !cost || *cost > brief_time) return Verdict::stream;
    dearest_ = std::max(dearest_, *cost);
    for (const Edge& edge : command->edges) {
      const Command& from = *edge.from;
      if (from.batch == &batch || from.stage == Stage::ended) continue;
      // A held predecessor would hold the whole graph. One that is only in line for the dispatcher is worth a wait.
      if (from.stage != Stage::submitted)
        return backlog && ++batch.waits < most_waits ? Verdict::keep : Verdict::stream;
      window_.outside.emplace_back(0, from.mark);
      only_first_waits = only_first_waits && command == batch.members.front();
    }
  }
  // A graph waits as a whole, so commands that do not follow long work must not be in one that does.
  const auto brisk = [this](const auto& outside) { return lanes_[outside.second.lane].brisk(); };
  return only_first_waits || std::ranges::all_of(window_.outside, brisk) ? Verdict::launched : Verdict::stream;
}

Replayer::Verdict Replayer::place(Batch& batch) {
  Pattern& pattern = *batch.pattern;
  Duration cost{};
  for (const Pattern::Segment& segment : pattern.segments) cost += segment_cost(segment, dearest_);
  window_.tasks.assign(1, Task{.kind = router_.task(*batch.members.front()).kind, .cost = cost});
  LaneStates states = lanes_.states();
  const Plan steps = plan(window_, states);
  if (!steps.deferrals.empty()) {
    batch.deferred_at = lane_moves_;
    return Verdict::keep;
  }

  const std::size_t lane = steps.steps.back().lane;
  const auto instance = std::ranges::find_if(pattern.instances, [&](const Pattern::Instance& one) {
    const Mark last = one.last_launch;
    return one.built && !one.graphs.empty() && (last.lane == lane || last.position <= lanes_[last.lane].done());
  });
  if (instance == pattern.instances.end()) {
    pattern.grow(environment_);
    return Verdict::stream;
  }
  if (!std::ranges::all_of(batch.members, [this](Command* one) { return router_.try_equip(*one); })) {
    // Slots come back soon only from brief work.
    if (lanes_.idle() || !lanes_.brisk()) return Verdict::stream;
    batch.deferred_at = lane_moves_;
    return Verdict::keep;
  }

  lanes_.states()[lane].knows = states[lane].knows;
  for (const Step& step : steps.steps) {
    if (step.kind == Step::Kind::wait) lanes_[lane].wait(lanes_[step.mark.lane], step.mark.position);
  }
  launch(batch, *instance, lanes_[lane]);
  pattern.pauses = 0;
  return Verdict::launched;
}

void Replayer::launch(Batch& batch, Pattern::Instance& instance, Lane& lane) {
  try {
    for (std::size_t index = 0; index < instance.graphs.size(); ++index) {
      const Pattern::Segment& segment = batch.pattern->segments[index];
      backend::Graph& graph = *instance.graphs[index];
      segment_.clear();
      for (const std::uint32_t member : segment.commands) {
        graph.update(segment_.size(), router_.work(*batch.members[member]));
        segment_.push_back(batch.members[member]);
      }
      lane.launch(graph, segment_, segment_cost(segment, dearest_), segment.pace);
      instance.last_launch = segment_.front()->mark;
      replayed_ += segment_.size();
    }
  } catch (const backend::Error& error) {
    if (error.kind() == backend::Error::Kind::fault) throw;
    log(LogLevel::info, "the rest of a batch is not replayed: ", error.what());
    lane.skip();  // The waits need a fence.
    lane.record();
  }
}

// Whatever did not go into a graph goes on as if there had been no batch.
void Replayer::dissolve(Batch& batch) {
  batch.decided = true;
  for (Command* command : batch.members) {
    command->batch.reset();
    if (command->stage == Stage::released) graph_.released().push_back(command);
  }
  for (Command* command : batch.members) {
    if (command->stage == Stage::submitted) graph_.submitted(*command);
  }
  batch.members = {};
}

bool Replayer::keeps_commands() const {
  return std::ranges::any_of(due_, [](const Ref<Batch>& one) { return !one->deferred_at; });
}

bool Replayer::wants_lane() const {
  return std::ranges::any_of(due_, [](const Ref<Batch>& one) { return one->deferred_at.has_value(); });
}

void Replayer::abandon() {
  for (const Ref<Batch>& batch : std::exchange(due_, {})) {
    // The fault may have come before the engine had routed a member, which must not be in line twice.
    std::erase_if(graph_.released(), [&batch](const Command* one) { return one != nullptr && one->batch == batch; });
    dissolve(*batch);
  }
}

}  // namespace clq::schedule
