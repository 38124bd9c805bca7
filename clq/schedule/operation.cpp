#include "clq/schedule/operation.hpp"

#include "clq/schedule/piece.hpp"

namespace clq::schedule {
namespace {

std::string named(const char* kind, const std::shared_ptr<const Declaration>& declared) {
  return declared && !declared->name.empty() ? kind + (" " + declared->name) : kind;
}

struct Label {
  std::string operator()(const Marker& /*marker*/) const { return "marker"; }
  std::string operator()(const Gate& /*gate*/) const { return "user event"; }
  std::string operator()(const Launch& launch) const { return "kernel " + launch.code->name; }
  std::string operator()(const Copy& /*copy*/) const { return "copy"; }
  std::string operator()(const Fill& /*fill*/) const { return "fill"; }
  std::string operator()(const HostTask& task) const { return named("host task", task.declared); }
  std::string operator()(const PieceRun& /*run*/) const { return "graph"; }
  std::string operator()(const Letter& /*letter*/) const { return "message to a resident kernel"; }
  std::string operator()(const Transfer& transfer) const {
    return transfer.direction == Direction::upload ? "write" : "read";
  }
  std::string operator()(const StreamWork& work) const {
    return work.body ? named("stream task", work.declared) : "wait for a stream";
  }
};

}  // namespace

std::string label_of(const Operation& operation) { return std::visit(Label{}, operation); }

Cost* cost_of(const Operation& operation) {
  if (const auto* launch = std::get_if<Launch>(&operation)) return launch->open_ended ? nullptr : &launch->cost();
  const auto* run = std::get_if<PieceRun>(&operation);
  return run != nullptr ? &run->piece->cost : nullptr;
}

backend::Work work_of(const Operation& operation) {
  if (const auto* launch = std::get_if<Launch>(&operation)) return launch->work();
  if (const auto* copy = std::get_if<Copy>(&operation)) return copy->box;
  if (const auto* fill = std::get_if<Fill>(&operation)) {
    return backend::Fill{fill->to, fill->extent, {fill->pattern.data(), fill->pattern_size}};
  }
  return {};
}

bool is_node(const Operation& operation, const backend::DeviceInfo& device) {
  if (const auto* launch = std::get_if<Launch>(&operation)) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::uint64_t most = device.max_groups[axis];
      if (launch->range.global[axis] > most && launch->range.groups(axis) > most) return false;
    }
    return !launch->code->print && !launch->open_ended;
  }
  if (const auto* copy = std::get_if<Copy>(&operation)) return copy->box.plain();
  if (std::holds_alternative<Fill>(operation)) return std::get<backend::Fill>(work_of(operation)).plain();
  return std::holds_alternative<Marker>(operation);
}

}  // namespace clq::schedule
