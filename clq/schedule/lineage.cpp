#include "clq/schedule/lineage.hpp"

#include <clq/resident.h>

#include <map>
#include <unordered_set>

#include "clq/schedule/mailbox.hpp"
#include "clq/schedule/roaming.hpp"
#include "clq/schedule/sequence.hpp"

namespace clq::schedule {
namespace {

void set_flags(const Launch& launch) {
  for (const Use& use : launch.uses) {
    if (use.memory->is_flag) std::atomic_ref(reinterpret_cast<clq_stop_flag*>(use.memory->address)->stop) = 1;
  }
}

}  // namespace

void cut_short(const Lineage& lineage, CommandGraph& graph) {
  std::vector<Ref<Command>> pending;
  std::unordered_set<const Command*> met;
  std::map<Inbox*, Ref<Lineage>> elsewhere;
  const auto meet = [&](const Ref<Command>& command) {
    if (command->stage == Command::Stage::ended || !met.insert(command.get()).second) return;
    if (command->sequence) return pending.push_back(command);
    if (!command->roams) return;
    const Ref<Command>& remote = static_cast<StandIn&>(*command).remote;
    Ref<Lineage>& part = elsewhere[remote->sequence->inbox()];
    if (!part) part = make_ref<Lineage>();
    part->last.push_back(remote);
  };
  for (const Ref<Command>& command : lineage.last) meet(command);
  for (std::size_t next = 0; next < pending.size(); ++next) {  // NOLINT(modernize-loop-convert): it grows
    for (const Edge& edge : pending[next]->edges) meet(edge.from);
  }
  for (const auto& [inbox, part] : elsewhere) inbox->post({Message::Kind::cut_short, part});

  const auto failure =
      make_ref<Failure>(Failure::Cause::misuse, "a command was cut short while it waited for the program");
  for (const Ref<Command>& command : pending) {
    if (command->open_gates != 0) graph.fail_held(*command, failure);
    if (const auto* launch = std::get_if<Launch>(&command->operation)) set_flags(*launch);
    if (const auto* letter = std::get_if<Letter>(&command->operation)) {
      set_flags(letter->box->launch());
      if (letter->box->withdraw(*command)) graph.fail(*command, failure);
    }
  }
}

}  // namespace clq::schedule
