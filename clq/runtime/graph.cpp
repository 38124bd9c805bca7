#include "clq/runtime/graph.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "clq/base/settings.hpp"
#include "clq/inspect/inspector.hpp"
#include "clq/schedule/scheduler.hpp"

namespace clq::runtime {
namespace {

using Step = Script::Step;
using Indices = std::vector<std::uint32_t>;

/// Adds markers as needed, so that all steps follow the first and the last follows all.
std::vector<Step> with_single_ends(std::vector<Step> steps) {
  if (std::ranges::count_if(steps, [](const Step& step) { return step.after.empty(); }) != 1) {
    for (Step& step : steps) {
      for (std::uint32_t& earlier : step.after) ++earlier;
      if (step.after.empty()) step.after = {0};
    }
    steps.emplace(steps.begin());
  }
  std::vector<bool> followed(steps.size());
  for (const Step& step : steps) {
    for (const std::uint32_t earlier : step.after) followed[earlier] = true;
  }
  Step last;
  for (std::uint32_t index = 0; index < steps.size(); ++index) {
    if (!followed[index]) last.after.push_back(index);
  }
  if (last.after.size() > 1) steps.push_back(std::move(last));
  return steps;
}

std::vector<Step> join(const std::vector<Step>& steps, const Context& context, Device& device) {
  // A piece would hide its commands from the check and from migration, and let them overlap.
  if (settings().serial || context.has_several() || (device.inspector() != nullptr && device.inspector()->checks()))
    return steps;
  std::vector<Indices> after;
  std::vector<bool> joinable;
  for (const Step& step : steps) {
    after.push_back(step.after);
    joinable.push_back(schedule::is_node(step.operation, device.info()));
  }
  const Indices pieces = schedule::cut_into_pieces(after, joinable);
  std::vector<Indices> members(steps.empty() ? 0 : std::ranges::max(pieces) + 1);
  Indices places;
  for (const std::uint32_t piece : pieces) {
    members[piece].push_back(places.size());
    places.push_back(members[piece].size() - 1);
  }

  std::vector<Step> joined;
  for (const Indices& indices : members) {
    std::vector<schedule::Piece::Node> nodes;
    Indices outer;
    for (const std::uint32_t index : indices) {
      Indices& inner =
          nodes.emplace_back(schedule::Piece::Node{steps[index].operation, {}, steps[index].bindings}).after;
      for (const std::uint32_t earlier : after[index]) {
        pieces[earlier] == pieces[index] ? inner.push_back(places[earlier]) : outer.push_back(pieces[earlier]);
      }
    }
    Step& step = joined.emplace_back(indices.size() == 1 ? steps[indices.front()] : Step{});
    if (indices.size() > 1) {
      step.operation = schedule::PieceRun{
          std::make_shared<schedule::Piece>(device.backend(), device.scheduler().inbox(), std::move(nodes))};
    }
    std::ranges::sort(outer);
    step.after.assign(outer.begin(), std::unique(outer.begin(), outer.end()));
  }
  return joined;
}

/// Makes a command of each step, the last being `last`, whose edges go to the first instead.
void unfold(const std::vector<Step>& steps, const Ref<Event>& last, const auto& enqueue) {
  auto entry = std::exchange(last->edges, {});
  std::vector<Ref<Event>> commands;
  for (const Step& step : steps) {
    const Ref<Event> command = &step == &steps.back() ? last : make_ref<Event>(last->context, last->type);
    if (commands.empty()) command->edges.swap(entry);
    for (const std::uint32_t earlier : step.after) command->edges.push_back({commands[earlier], false});
    if (command == last && !commands.empty() && commands.front()->times && commands.front()->times->profiled) {
      last->times = std::make_unique<schedule::Times>(
          schedule::Times{.queued = commands.front()->times->queued, .first = commands.front()});
    }
    command->memo = step.memo;
    enqueue(step, command);
    if (command != last) commands.push_back(command);
  }
}

}  // namespace

Graph::Graph(const Queue& recorder)
    : context(recorder.context),
      device(recorder.device),
      script_(recorder.recording()->finish()),
      joined_(with_single_ends(join(script_.steps, *context, device))) {}

Graph::~Graph() {
  if (last_run_ && !script_.kept.empty()) last_run_->add_cleanup([kept = std::move(script_.kept)] {});
}

void Graph::run(Queue& queue, const Ref<Event>& command, const void* call_site) {
  require(queue.context == context, CL_INVALID_CONTEXT, "the graph is from another context");
  require(&queue.device == &device, CL_INVALID_DEVICE, "the graph was recorded for another device");
  if (Recording* const outer = queue.recording()) {
    // The steps themselves are recorded, so that the outer graph's runs settle their params.
    outer->keep(std::make_shared<std::vector<std::shared_ptr<void>>>(script_.kept));
    if (const Ref<Event> before = outer->last_run(*this)) command->edges.push_back({before, false});
    unfold(with_single_ends(script_.steps), command, [&](const Step& step, const Ref<Event>& made) {
      Unsettled unsettled{.task = step.task};
      for (const schedule::Binding& binding : step.bindings) unsettled.bind(*script_.params[binding.variable], binding);
      made->operation = step.operation;
      outer->add(*made, {}, std::move(unsettled));
    });
    return outer->note_run(*this, *command);
  }

  Ref<Event> before;  // These two outlive the lock.
  std::shared_ptr<const schedule::Variables> old_values;
  const std::lock_guard lock(mutex_);
  old_values = values_;
  refresh_values();
  // Like queue order, this passes a failure on only until the program has seen it.
  if (last_run_) command->edges.push_back({last_run_, true});
  unfold(joined_, command, [&](const Step& step, const Ref<Event>& made) {
    made->operation = step.settled(values_);
    queue.enqueue(made, {}, call_site);
  });
  before = std::exchange(last_run_, command);
}

// If nothing has changed the same object serves again, which tells the pieces that there is nothing to patch.
void Graph::refresh_values() {
  schedule::Variables now;
  now.reserve(script_.params.size());
  for (const Ref<Param>& param : script_.params) now.push_back(param->value(*context, device));
  if (!values_ || *values_ != now) values_ = std::make_shared<const schedule::Variables>(std::move(now));
}

std::string Graph::dot() const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << "digraph clq {\n";
  for (std::size_t index = 0; index < script_.steps.size(); ++index) {
    const Step& step = script_.steps[index];
    const bool on_host = std::holds_alternative<schedule::HostTask>(step.operation);
    text << "  " << index << " [label=" << std::quoted(schedule::label_of(step.operation))
         << (on_host ? "];\n" : ", shape=box];\n");
    for (const std::uint32_t earlier : step.after) text << "  " << earlier << " -> " << index << ";\n";
  }
  text << "}\n";
  return text.str();
}

}  // namespace clq::runtime
