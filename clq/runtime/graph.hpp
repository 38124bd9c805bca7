#pragma once

#include <mutex>
#include <string>

#include "clq/runtime/queue.hpp"

namespace clq::runtime {

/// A recording that has ended, ready to run. Thread-safe.
///
/// What the device can do alone is joined into pieces, each of which is one command and one graph of the back end's.
/// Transfers and tasks are ordinary commands between those, so they overlap as they would anywhere else.
class Graph : public Counted, public Object<Graph, _cl_graph_clq, CL_INVALID_VALUE, 2> {
 public:
  static constexpr const char* noun = "a graph";

  /// Ends the queue's recording.
  explicit Graph(const Queue& recorder);
  ~Graph() override;

  /// Enqueues one run, of which `command` is the end. It has the edges of the wait list.
  void run(Queue& queue, const Ref<Event>& command, const void* call_site);
  std::string dot() const;

  const Ref<Context> context;
  Device& device;

 private:
  void refresh_values();

  Script script_;
  std::vector<Script::Step> joined_;
  std::mutex mutex_;
  std::shared_ptr<const schedule::Variables> values_;  // As at the last run.
  Ref<Event> last_run_;
};

}  // namespace clq::runtime
