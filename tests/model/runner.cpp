#include "runner.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <span>
#include <thread>

#include "arithmetic.hpp"
#include "cells.hpp"
#include "order.hpp"

namespace model {
namespace {

using Event = Owned<cl_event, clReleaseEvent>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;
using Queues = std::vector<Owned<cl_command_queue, clReleaseCommandQueue>>;

constexpr cl_int gate_failure = -1234;

cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  need(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

Queues make_queues(const Program& program, cl_context context, std::span<const cl_device_id> devices) {
  Queues queues;
  for (const Queue& queue : program.queues) {
    const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES,
                                              (queue.in_order ? 0U : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) |
                                                  (queue.profiling ? CL_QUEUE_PROFILING_ENABLE : 0U),
                                              0};
    queues.emplace_back(
        create(clCreateCommandQueueWithProperties, context, devices[queues.size() % devices.size()], properties));
  }
  return queues;
}

/// One run of a program. A step's state is its thread's until `issued`; `mutex_` guards the outcome.
class Run {
 public:
  Run(const Program& program, cl_context context, std::span<const cl_device_id> devices, cl_program kernels)
      : program_(program),
        order_(program),
        context_(context),
        queues_(make_queues(program, context, devices)),
        kernels_(program.threads),
        cells_(program, context, queues_[0].get()),
        states_(program.steps.size()) {
    outcome_.steps.resize(program.steps.size());
    for (auto& own : kernels_) {
      for (const char* name : {"mix_cells", "mix_image", "paint"})
        own[name].reset(create(clCreateKernel, kernels, name));
    }
    failed_gate_.reset(create(clCreateUserEvent, context));
    need(clSetUserEventStatus(failed_gate_.get(), gate_failure));

    std::vector<std::optional<Index>> last(program.queues.size());
    for (Index index = 0; index < program.steps.size(); ++index) {
      const Step& step = program.steps[index];
      states_[index].run = this;
      states_[index].index = index;
      const bool uses_queue = is_command(step.kind) || step.kind == Kind::finish;
      if (uses_queue && !program.queues[step.queue].contended)
        states_[index].turn_after = std::exchange(last[step.queue], index);
    }
  }

  Outcome go() && {
    {
      std::vector<std::jthread> others;
      for (Index thread = 1; thread < program_.threads; ++thread) others.emplace_back([=, this] { serve(thread); });
      serve(0);
    }
    for (const auto& queue : queues_) count(clFinish(queue.get()));
    {
      std::unique_lock lock(mutex_);
      called_back_.wait(lock, [this] { return callbacks_due_ == 0; });
    }
    for (const State& state : states_) {
      if (state.event) note_end(state.index, status_of(state.event.get()));
    }
    for (Index cell = 0; cell < program_.cells.size(); ++cell) outcome_.cells.push_back(contents(cell));
    return std::move(outcome_);
  }

 private:
  struct State {
    Run* run = nullptr;
    Index index = 0;
    std::optional<Index> turn_after;
    Event event;
    Word* mapping = nullptr;
    std::atomic<bool> issued = false;
  };

  /// A native kernel's arguments.
  struct Block {
    State* state;
    void* memory;  // A cl_mem, which clq turns into a pointer.
  };

  Words contents(Index cell) {
    if (const Word* const host = cells_.host(cell)) return {host, host + program_.cells[cell].words};
    Words words;
    return cells_.memory(cell) != nullptr && count(cells_.read({queues_[0].get()}, true, cell, words)) ? words
                                                                                                       : Words{};
  }

  void serve(Index thread) {
    for (State& state : states_) {
      const Step& step = program_.steps[state.index];
      if (step.thread != thread) continue;
      if (state.turn_after) states_[*state.turn_after].issued.wait(false);
      std::vector<cl_event> after;
      for (const Index from : step.after) {
        states_[from].issued.wait(false);
        after.push_back(states_[from].event.get());
      }
      is_command(step.kind) ? enqueue(step, state, after) : act(step, state, after);
      state.issued = true;
      state.issued.notify_all();
    }
  }

  void act(const Step& step, State& state, const std::vector<cl_event>& after) {
    cl_command_queue queue = queues_[step.queue].get();
    cl_int status = CL_SUCCESS;
    if (step.kind == Kind::gate) {
      state.event.reset(create(clCreateUserEvent, context_));
    } else if (step.kind == Kind::open || step.kind == Kind::fail) {
      status = clSetUserEventStatus(after[0], step.kind == Kind::open ? CL_COMPLETE : gate_failure);
    } else if (step.kind == Kind::flush) {
      status = clFlush(queue);
    } else if (step.kind == Kind::create && step.target) {
      status = cells_.create_temporary(*step.target);
    } else if (step.kind == Kind::release && step.target) {
      cells_.release_temporary(*step.target);
    } else {
      if (step.kind == Kind::finish) status = clFinish(queue);
      if (step.kind == Kind::wait) status = clWaitForEvents(static_cast<cl_uint>(after.size()), after.data());
      while (step.kind == Kind::poll && status_of(after[0]) > CL_COMPLETE) std::this_thread::yield();
      check_predecessors(state.index);
    }
    count(status);
  }

  void enqueue(const Step& step, State& state, std::vector<cl_event> after) {
    cl_event event = nullptr;
    if (!count(call(step, state, after, step.event == Step::Event::not_taken ? nullptr : &event))) {
      // A command that fails stands in for it, so that those after it keep their order.
      after.push_back(failed_gate_.get());
      need(clEnqueueMarkerWithWaitList(queues_[step.queue].get(), static_cast<cl_uint>(after.size()), after.data(),
                                       &event));
      if (step.blocking) clWaitForEvents(1, &event);  // The call may have been refused before it waited.
    }
    if (step.blocking) check_predecessors(state.index);
    if (event == nullptr) return;
    Event owned(event);
    if (step.callback || step.event != Step::Event::kept) {
      std::unique_lock lock(mutex_);
      ++callbacks_due_;
      lock.unlock();
      need(clSetEventCallback(event, CL_COMPLETE, call_back, &state));
    }
    if (step.event == Step::Event::kept) state.event = std::move(owned);
  }

  cl_int call(const Step& step, State& state, const std::vector<cl_event>& after, cl_event* event) {
    const Enqueue with{queues_[step.queue].get(), after, event};
    const Index cell = step.target ? *step.target : (step.sources.empty() ? 0 : step.sources[0]);
    cl_mem memory = step.kind == Kind::native_kernel ? cells_.memory(cell) : nullptr;
    Block block{&state, memory};
    const void* place = &block.memory;
    auto& kernels = kernels_[step.thread];
    switch (step.kind) {
      case Kind::kernel:
        return cells_.launch(with, kernels.at(kernel_of(program_, step)).get(), step, cell);
      case Kind::native_kernel:
        return with(clEnqueueNativeKernel, run_task, &block, sizeof block, 1, &memory, &place);
      case Kind::host_task:
      case Kind::edit:
        return with(clEnqueueNativeKernel, run_task, &block, sizeof block, 0, nullptr, nullptr);
      case Kind::transfer:
      case Kind::rectangle:
        return cells_.transfer(with, kernels.at("paint").get(), step, cell);
      case Kind::fill:
        return cells_.fill(with, step, cell);
      case Kind::map:
        return cells_.map(with, step.blocking, cell, state.mapping);
      case Kind::unmap:
        return cells_.unmap(with, cell, states_[state.index - 2].mapping);
      case Kind::probe:
        return cells_.read(with, step.blocking, cell, outcome_.steps[state.index].probed);
      default:
        return with(step.kind == Kind::marker ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList);
    }
  }

  static void CL_CALLBACK run_task(void* arguments) {
    const auto [state, memory] = *static_cast<Block*>(arguments);
    Run& run = *state->run;
    const Step& step = run.program_.steps[state->index];
    const Index cell = step.target.value_or(0);
    Word* target = step.kind == Kind::edit ? run.states_[state->index - 1].mapping : static_cast<Word*>(memory);
    if (step.kind == Kind::host_task) target = run.cells_.host(cell);
    const Word* const source = step.sources.empty() ? target : run.cells_.host(step.sources[0]);
    run.check_predecessors(state->index);
    mix({target, run.program_.cells[cell].words}, source, source, step.salt);
    const std::lock_guard lock(run.mutex_);
    ++run.outcome_.steps[state->index].runs;
  }

  static void CL_CALLBACK call_back(cl_event /*event*/, cl_int status, void* data) {
    const State& state = *static_cast<State*>(data);
    Run& run = *state.run;
    run.check_predecessors(state.index);
    run.note_end(state.index, status);
    const std::lock_guard lock(run.mutex_);
    ++run.outcome_.steps[state.index].callbacks;
    --run.callbacks_due_;
    run.called_back_.notify_all();
  }

  // A command that fails does not wait for gates.
  void check_predecessors(Index index) {
    for (const Index from : order_.edges(index)) {
      const State& state = states_[from];
      if (program_.steps[from].kind == Kind::gate || !state.event) continue;
      if (status_of(state.event.get()) > CL_COMPLETE) breach(index, "came before step " + std::to_string(from));
    }
  }

  void note_end(Index index, cl_int status) {
    std::unique_lock lock(mutex_);
    const std::optional<cl_int> earlier = std::exchange(outcome_.steps[index].status, status);
    lock.unlock();
    if (status > CL_COMPLETE) breach(index, "has not ended");
    if (earlier && earlier != status) breach(index, "ended in two ways");
  }

  void breach(Index index, const std::string& what) {
    const std::lock_guard lock(mutex_);
    outcome_.breaches.push_back("step " + std::to_string(index) + " " + what);
  }

  bool count(cl_int status) {
    const std::lock_guard lock(mutex_);
    outcome_.errors += status == CL_SUCCESS ? 0 : 1;
    return status == CL_SUCCESS;
  }

  const Program& program_;
  const Order order_;
  cl_context context_;
  const Queues queues_;
  std::vector<std::map<std::string_view, Kernel>> kernels_;  // For each thread.
  Cells cells_;
  Event failed_gate_;
  std::vector<State> states_;

  std::mutex mutex_;
  std::condition_variable called_back_;
  int callbacks_due_ = 0;
  Outcome outcome_;
};

}  // namespace

Runner::Runner(std::vector<cl_device_id> devices) : devices_(std::move(devices)) {
  if (devices_.empty()) {
    cl_uint count = 0;
    need(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
    devices_.resize(count);
    need(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, count, devices_.data(), nullptr));
  }
  context_.reset(create(clCreateContext, nullptr, devices_.size(), devices_.data(), nullptr, nullptr));
  const char* source = kernel_source;
  kernels_.reset(create(clCreateProgramWithSource, context_.get(), 1, &source, nullptr));
  need(clBuildProgram(kernels_.get(), 0, nullptr, "", nullptr, nullptr));
}

Outcome Runner::run(const Program& program) const {
  return Run(program, context_.get(), devices_, kernels_.get()).go();
}

}  // namespace model
