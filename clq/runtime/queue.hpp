#pragma once

#include <memory>
#include <vector>

#include "clq/runtime/event.hpp"
#include "clq/runtime/recording.hpp"
#include "clq/schedule/sequence.hpp"

namespace clq::runtime {

/// A command queue. Thread-safe.
class Queue : public schedule::Sequence, public Object<Queue, _cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  static constexpr const char* noun = "a command queue";
  static constexpr cl_command_queue_properties supported =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

  Queue(Context& its_context, Device& its_device, cl_command_queue_properties chosen,
        std::vector<cl_queue_properties> given, bool high_priority = false);
  /// One that records, with the device and the ordering of `like`.
  static Ref<Queue> recorder(const Queue& like);

  /// `command` has its operation and the edges of its wait list.
  void enqueue(const Ref<Event>& command, schedule::Ordering ordering = {}, const void* call_site = nullptr);
  /// The same for a queue that records.
  void record(Event& command, schedule::Ordering ordering, Unsettled unsettled, const void* call_site);
  /// Null unless the queue records.
  Recording* recording() const { return recording_.get(); }
  /// Throws if it does.
  void check_live(const char* what) const;
  void flush();
  /// These two throw if the command failed, or if one of the queue's did and the program has not seen that.
  void wait(const Ref<Event>& command);
  void finish();

  /// As clDrainQueueCLQ.
  void drain(bool cut_short);
  /// `drain` waits until `token` has expired, which must follow from the end of a command that is enqueued already.
  void expect_cleanup(std::weak_ptr<void> token);

  void closed();

  const Ref<Context> context;
  Device& device;
  const cl_command_queue_properties properties;
  const std::vector<cl_queue_properties> property_list;  ///< As given, with the final zero; or empty.

 private:
  void report(const schedule::Failure& failure) override;
  schedule::Inbox* inbox() override;
  void mark_remote_edges(Event& command) const;
  void check_may_wait() const;
  void throw_unseen_failure();

  schedule::Scheduler& scheduler_;
  const bool high_priority_;
  std::unique_ptr<Recording> recording_;
  std::mutex cleanups_mutex_;
  std::vector<std::weak_ptr<void>> cleanups_;
};

/// An in-order queue for the library's own commands.
Retained<Queue> private_queue(Context& context, Device& device);

/// Does one transfer outside any of the program's queues, and waits for it.
void transfer_now(Context& context, Device& device, schedule::Transfer transfer);

}  // namespace clq::runtime
