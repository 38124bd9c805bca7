#include "clq/schedule/roaming.hpp"

#include <algorithm>

#include "clq/schedule/sequence.hpp"

namespace clq::schedule {
namespace {

using Claims = boost::container::small_vector<std::pair<Memory*, Claim>, 4>;

Claims claims_of(const Operation& operation) {
  Claims claims;
  const auto add_box = [&](Memory& memory, const Place& place, const Extent& extent, bool writes) {
    const Address end = place.end(extent);
    claims.push_back({&memory, {place.address, end, writes, !writes || end - place.address != extent.bytes()}});
  };
  const auto add_whole = [&](Memory& memory, bool writes) {
    claims.push_back({&memory, {memory.address, memory.address + memory.size, writes, true}});
  };
  if (const auto* launch = std::get_if<Launch>(&operation)) {
    for (const Use& use : launch->uses) {
      if (use.reads || use.writes) add_whole(*use.memory, use.writes);
    }
  } else if (const auto* copy = std::get_if<Copy>(&operation)) {
    add_box(*copy->source, copy->box.from, copy->box.extent, false);
    add_box(*copy->target, copy->box.to, copy->box.extent, true);
  } else if (const auto* fill = std::get_if<Fill>(&operation)) {
    add_box(*fill->target, fill->to, fill->extent, true);
  } else if (const auto* transfer = std::get_if<Transfer>(&operation)) {
    add_box(*transfer->memory, transfer->device, transfer->extent, transfer->direction == Direction::upload);
  } else if (const auto* marker = std::get_if<Marker>(&operation); marker != nullptr && marker->fetches) {
    for (const Ref<Memory>& memory : marker->buffers) add_whole(*memory, false);
  }
  return claims;
}

}  // namespace

void replace_remote_predecessors(Command& command, Inbox& inbox) {
  for (Edge& edge : command.edges) {
    if (!edge.remote) continue;
    const Ref<Command> remote = std::exchange(edge.from, make_ref<StandIn>());
    auto& stand_in = static_cast<StandIn&>(*edge.from);
    stand_in.remote = remote;
    stand_in.memo = remote->memo;
    stand_in.roams = remote->sequence != nullptr;
    if (remote->ended()) {
      stand_in.cause = remote->failure();
      stand_in.stage = Command::Stage::ended;
      continue;
    }
    remote->watch(Status::complete, [waiting = Ref<StandIn>(&stand_in), &inbox] {
      waiting->cause = waiting->remote->failure();
      inbox.push({Message::Kind::finish, waiting});
      inbox.rouse();
    });
  }
}

bool try_claim(const Operation& operation, bool released) {
  return std::ranges::all_of(claims_of(operation), [released](std::pair<Memory*, Claim> one) {
    one.second.keeps = one.second.keeps || !released;
    return one.first->try_claim(one.second);
  });
}

void claim(const Operation& operation) {
  for (const auto& [memory, wanted] : claims_of(operation)) memory->claim(wanted);
}

}  // namespace clq::schedule
