#include "clq/schedule/command_graph.hpp"

#include "clq/schedule/sequence.hpp"

namespace clq::schedule {
namespace {

using Stage = Command::Stage;

bool is_gate(const Command& command) { return !command.sequence; }

void inherit(Command& command, const Command& from, bool from_queue_order) {
  if (!from.cause || command.cause || (from_queue_order && from.cause->seen_by(command.epoch))) return;
  command.cause = from.cause;
  command.inherited = true;
}

/// A failed command does not wait for gates, which may never open.
bool predecessors_ended(const Command& command) { return command.unended == (command.cause ? command.open_gates : 0); }

}  // namespace

void CommandGraph::admit(Ref<Command> admitted) {
  Command& command = *admitted.detach();
  for (const auto& [from, from_queue_order, remote] : command.edges) {
    if (from->stage == Stage::ended) {
      inherit(command, *from, from_queue_order);
      continue;
    }
    from->successors.push_back({&command, from_queue_order});
    ++command.unended;
    if (from->stage != Stage::submitted) ++command.unsubmitted;
    if (command.after_ends) from->awaited.store(true, std::memory_order_relaxed);
    if (is_gate(*from)) {
      if (!from->roams) ++command.open_gates;
      intrusive_ptr_add_ref(&command);  // If it fails it may end before the gate opens.
      if (gates_.insert(from.get()).second) intrusive_ptr_add_ref(from.get());
    }
  }
  examine(command);
}

void CommandGraph::examine(Command& command) {
  if (command.stage != Stage::held) return;
  if (command.cause || command.after_ends ? !predecessors_ended(command) : command.unsubmitted != 0) return;
  command.stage = Stage::released;
  if (command.vertex == 0) released_.push_back(&command);  // Otherwise the plan in hand has it already.
}

void CommandGraph::submitted(Command& command) {
  command.publish(Status::submitted);
  for (const Command::Successor& successor : command.successors) {
    --successor.command->unsubmitted;
    examine(*successor.command);
  }
}

void CommandGraph::fail(Command& command, Ref<Failure> failure) {
  if (!command.cause) command.cause = std::move(failure);
  finish(command);
}

void CommandGraph::finish(Command& command) {
  command.finished = true;
  if (!predecessors_ended(command)) return;
  ending_.push_back(&command);
  while (!ending_.empty()) {
    Command* const next = ending_.back();
    ending_.pop_back();
    end(*next);
  }
}

void CommandGraph::hold_until_ends(Command& command) {
  command.after_ends = true;
  command.stage = Stage::held;
  for (const Edge& edge : command.edges) edge.from->awaited.store(true, std::memory_order_relaxed);
  examine(command);
}

void CommandGraph::fail_held(Command& command, const Ref<Failure>& failure) {
  if (command.stage != Stage::held || command.cause) return;
  command.cause = failure;
  command.inherited = true;
  examine(command);
}

void CommandGraph::fail_gated(const Ref<Failure>& failure) {
  for (const Command* gate : gates_) {
    for (const Command::Successor& successor : gate->successors) fail_held(*successor.command, failure);
  }
}

void CommandGraph::end(Command& command) {
  if (is_gate(command)) {  // Whoever opened it has published that, and the message holds a Ref.
    tell_successors(command);
    if (gates_.erase(&command) != 0) intrusive_ptr_release(&command);
    return;
  }
  on_end_(command);
  if (command.cause && (command.cause->fatal() || !command.cause->seen())) command.sequence->note(command.cause);
  command.operation = Marker{};
  command.edges.clear();
  command.edges.shrink_to_fit();
  command.publish(command.cause ? Status::failed : Status::complete);
  tell_successors(command);
  ++ended_;
  intrusive_ptr_release(&command);
}

void CommandGraph::tell_successors(Command& command) {
  const bool was_submitted = std::exchange(command.stage, Stage::ended) == Stage::submitted;
  const bool gate = is_gate(command);
  const std::span<const Command::Successor> successors(command.successors.data(), command.successors.size());
  for (const Command::Successor& next : successors) {
    prefetch_ahead(successors, next, &Command::Successor::command);
    const auto [successor, from_queue_order] = next;
    if (successor->stage != Stage::ended) {
      const bool was_due = successor->finished && predecessors_ended(*successor);
      inherit(*successor, command, from_queue_order);
      --successor->unended;
      if (!was_submitted) --successor->unsubmitted;
      if (gate && !command.roams) --successor->open_gates;
      if (!successor->finished) examine(*successor);
      if (successor->finished && !was_due && predecessors_ended(*successor)) ending_.push_back(successor);
    }
    if (gate) intrusive_ptr_release(successor);
  }
  command.successors.clear();
  command.successors.shrink_to_fit();
}

}  // namespace clq::schedule
