#include "clq/runtime/recording.hpp"

#include <algorithm>

namespace clq::runtime {

void Unsettled::bind(Param& param, schedule::Binding binding) {
  binding.variable = params.size();
  params.emplace_back(&param);
  bindings.push_back(binding);
}

schedule::Operation Script::Step::settled(const std::shared_ptr<const schedule::Variables>& values) const {
  if (const auto* run = std::get_if<schedule::PieceRun>(&operation)) return schedule::PieceRun{run->piece, values};
  if (!task) return schedule::bound(operation, bindings, *values);
  schedule::Variables own;
  for (const schedule::Binding& binding : bindings) own.push_back((*values)[binding.variable]);
  return task->operation(std::move(own));
}

schedule::Operation settle(schedule::Operation operation, const Unsettled& unsettled, const Context& context,
                           Device& device) {
  schedule::Variables values;
  for (const Ref<Param>& param : unsettled.params) values.push_back(param->value(context, device));
  if (unsettled.task) return unsettled.task->operation(std::move(values));
  return schedule::bound(std::move(operation), unsettled.bindings, values);
}

void Recording::check_open() const { require(!ended_, CL_INVALID_OPERATION, "the recording has ended"); }

void Recording::add(Event& command, schedule::Ordering ordering, Unsettled unsettled) {
  const std::lock_guard lock(mutex_);
  check_open();
  for (schedule::Binding& binding : unsettled.bindings) {
    const Ref<Param>& param = unsettled.params[binding.variable];
    const auto [known, added] = indices_.emplace(param.get(), script_.params.size());
    if (added) script_.params.push_back(param);
    binding.variable = known->second;
  }

  // A command's number in the sequence is one more than its step's index.
  {
    const std::lock_guard guard(sequence_);
    sequence_.append(command, ordering);
  }
  command.recorded = true;
  Script::Step& step = script_.steps.emplace_back();
  step.operation =
      unsettled.task ? unsettled.task->operation({}) : std::exchange(command.operation, schedule::Marker{});
  step.bindings = std::move(unsettled.bindings);
  step.task = std::move(unsettled.task);
  step.memo = command.memo;
  for (const schedule::Edge& edge : std::exchange(command.edges, {})) step.after.push_back(edge.from->number - 1);
  std::ranges::sort(step.after);
  step.after.erase(std::unique(step.after.begin(), step.after.end()), step.after.end());
}

void Recording::keep(std::shared_ptr<void> object) {
  const std::lock_guard lock(mutex_);
  check_open();
  script_.kept.push_back(std::move(object));
}

Ref<Event> Recording::last_run(Counted& graph) {
  const std::lock_guard lock(mutex_);
  const auto found = runs_.find(&graph);
  return found != runs_.end() ? found->second : nullptr;
}

void Recording::note_run(Counted& graph, Event& end) {
  const std::lock_guard lock(mutex_);
  check_open();
  runs_[&graph] = &end;
}

Script Recording::finish() {
  decltype(runs_) runs;  // Outlives the lock.
  const std::lock_guard lock(mutex_);
  check_open();
  ended_ = true;
  runs.swap(runs_);
  return std::exchange(script_, {});
}

void Recording::abandon() {
  Script doomed;  // These outlive the lock.
  decltype(runs_) runs;
  const std::lock_guard lock(mutex_);
  ended_ = true;
  std::swap(doomed, script_);
  runs.swap(runs_);
}

}  // namespace clq::runtime
