#pragma once

// What a command needs if its context has several devices, each with an engine of its own.

#include "clq/schedule/command.hpp"
#include "clq/schedule/inbox.hpp"

namespace clq::schedule {

/// A gate in the place of another engine's command or gate.
struct StandIn : Command {
  Ref<Command> remote;
};

/// Replaces each predecessor that is another engine's by a stand-in, which ends when it has.
void replace_remote_predecessors(Command& command, Inbox& inbox);

/// Says whether the operation's memory is up to date on its device, and makes other copies of what it writes stale.
/// Only one that is `released`, and so is sure to run, may skip bytes that it overwrites.
bool try_claim(const Operation& operation, bool released);
/// The same, but it waits while the bytes are fetched.
void claim(const Operation& operation);

}  // namespace clq::schedule
