#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "clq/runtime/event.hpp"
#include "clq/runtime/param.hpp"
#include "clq/runtime/task.hpp"
#include "clq/schedule/piece.hpp"
#include "clq/schedule/sequence.hpp"

namespace clq::runtime {

/// What of a command is settled only when it is enqueued to run.
struct Unsettled {
  std::vector<Ref<Param>> params;
  std::vector<schedule::Binding> bindings;  ///< Their variables are indices in `params`.
  std::shared_ptr<const Task> task;         ///< If set, it gives the operation, and each binding is one of its params.

  void bind(Param& param, schedule::Binding binding);
};

/// Commands and edges, with no events. Each step comes after its predecessors.
struct Script {
  struct Step : schedule::Piece::Node {  // NOLINT(bugprone-exception-escape): as for Launch
    std::shared_ptr<const Task> task;
    Ref<Counted> memo;  ///< The observer's, for each of its commands to start with.

    /// The step as it runs with these values of the script's params.
    schedule::Operation settled(const std::shared_ptr<const schedule::Variables>& values) const;
  };

  std::vector<Step> steps;
  std::vector<Ref<Param>> params;
  std::vector<std::shared_ptr<void>> kept;  ///< What the program wants to last as long as the steps are in use.
};

/// `operation`, with the values that its params have now.
schedule::Operation settle(schedule::Operation operation, const Unsettled& unsettled, const Context& context,
                           Device& device);

/// What a recording queue has been given so far. Thread-safe.
class Recording {
 public:
  explicit Recording(schedule::Sequence& sequence) : sequence_(sequence) {}

  /// Takes the operation and the edges out of `command`, which is left to stand for its step.
  void add(Event& command, schedule::Ordering ordering, Unsettled unsettled);
  void keep(std::shared_ptr<void> object);
  /// The end of the latest run of `graph` in this recording, or null.
  Ref<Event> last_run(Counted& graph);
  void note_run(Counted& graph, Event& end);
  /// Ends the recording. Like those that add to it, it throws if that has ended already.
  Script finish();
  void abandon();

 private:
  void check_open() const;

  schedule::Sequence& sequence_;
  std::mutex mutex_;
  Script script_;
  std::map<const Param*, std::uint32_t> indices_;
  std::map<Ref<Counted>, Ref<Event>> runs_;
  bool ended_ = false;
};

}  // namespace clq::runtime
