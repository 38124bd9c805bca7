#include <span>

#include "clq/api/enqueue.hpp"
#include "clq/schedule/workers.hpp"

using namespace clq::api;

namespace {

cl_int enqueue_task(cl_command_queue queue, cl_command_type type, const cl_task_clq* description, const Events& events,
                    const char* name = __builtin_FUNCTION(), const void* call_site = __builtin_return_address(0)) {
  return guarded(
      [&] {
        const cl_task_clq& given = required(description, "the task");
        // From here on it is ours.
        auto task = std::make_shared<clq::runtime::Task>(given, type == CL_COMMAND_STREAM_TASK_CLQ);
        Enqueue call(queue, type, events, call_site);
        check_no_properties(given.properties);
        task->declare(given, *call.queue().context, call.queue().device);
        if (given.once != CL_FALSE) call.queue().check_live("take a task that can run only once");
        require(given.params != nullptr || given.param_count == 0, CL_INVALID_VALUE, "the task's params are null");
        const std::weak_ptr<void> cleanup = task->cleanup();
        Unsettled unsettled{.task = std::move(task)};
        for (cl_param_clq handle : std::span(given.params, given.param_count)) {
          Param& param = Param::from(handle);
          if (is_buffer(param.kind)) call.queue().context->only("a task that is given a buffer's address");
          unsettled.bind(param, {});
        }
        call.submit(std::move(unsettled));
        // A host task is destroyed before it ends.
        if (type == CL_COMMAND_STREAM_TASK_CLQ && call.queue().recording() == nullptr)
          call.queue().expect_cleanup(cleanup);
      },
      name);
}

}  // namespace

cl_int clEnqueueHostTaskCLQ(cl_command_queue queue, const cl_task_clq* task, cl_uint wait_count,
                            const cl_event* wait_list, cl_event* event) {
  return enqueue_task(queue, CL_COMMAND_HOST_TASK_CLQ, task, {wait_count, wait_list, event});
}

cl_int clEnqueueStreamTaskCLQ(cl_command_queue queue, const cl_task_clq* task, cl_uint wait_count,
                              const cl_event* wait_list, cl_event* event) {
  return enqueue_task(queue, CL_COMMAND_STREAM_TASK_CLQ, task, {wait_count, wait_list, event});
}

cl_int clSetCommandCleanupCLQ(cl_event event, void (*release)(void*), void* data) {
  return guarded([&] {
    Event& ours = Event::from(event);
    require(release != nullptr, CL_INVALID_VALUE, "the function is null");
    if (!ours.recorded) return ours.add_cleanup([=] { release(data); });
    // It is armed only once it is kept, so that a refusal changes nothing.
    const auto armed = std::make_shared<bool>(false);
    const std::shared_ptr<void> cleanup(nullptr, [=](void* /*unused*/) {
      if (*armed) clq::schedule::run_program_code([=] { release(data); });
    });
    ours.queue()->recording()->keep(cleanup);
    *armed = true;
  });
}
