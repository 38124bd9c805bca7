#include "runner.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>

#include "arithmetic.hpp"
#include "order.hpp"

namespace model {
namespace {

using Home = Cell::Home;
using Buffer = Owned<cl_mem, clReleaseMemObject>;
using Event = Owned<cl_event, clReleaseEvent>;
using Kernel = Owned<cl_kernel, clReleaseKernel>;

constexpr cl_int gate_failure = -1234;

void need(cl_int status) {
  if (status != CL_SUCCESS) throw Refusal("OpenCL error " + std::to_string(status));
}

auto create(auto function, auto... arguments) {
  cl_int status = CL_INVALID_VALUE;
  auto* const handle = function(arguments..., &status);
  need(status);
  return handle;
}

cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  need(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

/// One run of a program. A step's state is its thread's until `issued`; `mutex_` guards the outcome.
class Run {
 public:
  Run(const Program& program, cl_context context, std::span<const cl_device_id> devices, cl_program kernels)
      : program_(program), order_(program), context_(context), states_(program.steps.size()) {
    outcome_.steps.resize(program.steps.size());
    for (const Queue& queue : program.queues) {
      const cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES,
                                                (queue.in_order ? 0U : CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) |
                                                    (queue.profiling ? CL_QUEUE_PROFILING_ENABLE : 0U),
                                                0};
      queues_.emplace_back(
          create(clCreateCommandQueueWithProperties, context, devices[queues_.size() % devices.size()], properties));
    }
    for (Index thread = 0; thread < program.threads; ++thread)
      kernels_.emplace_back(create(clCreateKernel, kernels, "mix_cells"));
    failed_gate_.reset(create(clCreateUserEvent, context));
    need(clSetUserEventStatus(failed_gate_.get(), gate_failure));
    make_memory();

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

  // The buffers take turns at being plain, pinned and the program's own memory.
  void make_memory() {
    for (const std::size_t words : program_.buffer_words) backing_.emplace_back(words);
    for (Index index = 0; index < program_.cells.size(); ++index) {
      const Cell& cell = program_.cells[index];
      if (cell.home == Home::buffer) initialise({&backing_[cell.buffer][cell.offset], cell.words}, index);
    }
    constexpr std::array<cl_mem_flags, 3> flags{CL_MEM_COPY_HOST_PTR, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
                                                CL_MEM_USE_HOST_PTR};
    for (Words& words : backing_) {
      if (program_.uses_images_and_svm && buffers_.empty()) {
        buffers_.emplace_back(share(words));
        continue;
      }
      buffers_.emplace_back(create(clCreateBuffer, context_, flags[buffers_.size() % flags.size()],
                                   words.size() * sizeof(Word), words.data()));
    }
    cells_.resize(program_.cells.size());
    images_.resize(program_.cells.size());
    host_.resize(program_.cells.size());
    for (Index index = 0; index < program_.cells.size(); ++index) make_cell(index);
  }

  /// A buffer over shared virtual memory with these contents.
  cl_mem share(const Words& words) {
    const std::size_t size = words.size() * sizeof(Word);
    shared_.reset(static_cast<Word*>(clSVMAlloc(context_, 0, size, 0)),
                  [context = context_](Word* memory) { clSVMFree(context, memory); });
    need(clEnqueueSVMMemcpy(queues_[0].get(), CL_TRUE, shared_.get(), words.data(), size, 0, nullptr, nullptr));
    return create(clCreateBuffer, context_, CL_MEM_USE_HOST_PTR, size, shared_.get());
  }

  /// Where a step is to name a cell by its address; otherwise null.
  Word* shared(const Step& step, Index index) const {
    const Cell& cell = program_.cells[index];
    if (host_[index] != nullptr) return host_[index];
    return shared_ && cell.home == Home::buffer && cell.buffer == 0 && step.salt % 3 == 0 ? shared_.get() + cell.offset
                                                                                          : nullptr;
  }

  /// Likewise as an image.
  cl_mem image(const Step& step, Index index) const { return step.salt % 3 == 1 ? images_[index].get() : nullptr; }

  void make_cell(Index index) {
    const Cell& cell = program_.cells[index];
    const cl_buffer_region region{cell.offset * sizeof(Word), bytes(index)};
    if (cell.home == Home::buffer) {
      cells_[index].reset(
          create(clCreateSubBuffer, buffers_[cell.buffer].get(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region));
      const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
      cl_image_desc row{CL_MEM_OBJECT_IMAGE1D_BUFFER, cell.words};
      row.buffer = cells_[index].get();
      if (program_.uses_images_and_svm)
        images_[index].reset(create(clCreateImage, context_, 0, &format, &row, nullptr));
    } else if (cell.home == Home::host) {
      host_[index] = backing_.emplace_back(cell.words).data();
    } else if (cell.home == Home::pinned_host) {
      cells_[index].reset(create(clCreateBuffer, context_, CL_MEM_ALLOC_HOST_PTR, region.size, nullptr));
      host_[index] = static_cast<Word*>(create(clEnqueueMapBuffer, queues_[0].get(), cells_[index].get(), CL_TRUE,
                                               CL_MAP_WRITE, 0, region.size, 0, nullptr, nullptr));
    }
    if (host_[index] != nullptr) initialise({host_[index], cell.words}, index);
  }

  std::size_t bytes(Index cell) const { return program_.cells[cell].words * sizeof(Word); }

  Words contents(Index cell) {
    Words words(program_.cells[cell].words);
    if (host_[cell] != nullptr) return {host_[cell], host_[cell] + words.size()};
    if (!cells_[cell]) return {};
    const cl_int status = clEnqueueReadBuffer(queues_[0].get(), cells_[cell].get(), CL_TRUE, 0, bytes(cell),
                                              words.data(), 0, nullptr, nullptr);
    return count(status) ? words : Words{};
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
      cells_[*step.target].reset(clCreateBuffer(context_, 0, bytes(*step.target), nullptr, &status));
    } else if (step.kind == Kind::release && step.target) {
      cells_[*step.target].reset();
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
    const auto with = [&](auto function, auto... arguments) {
      return function(queues_[step.queue].get(), arguments..., static_cast<cl_uint>(after.size()),
                      after.empty() ? nullptr : after.data(), event);
    };
    const Index cell = step.target ? *step.target : (step.sources.empty() ? 0 : step.sources[0]);
    const std::size_t size = bytes(cell);
    cl_mem memory = cells_[cell].get();
    Block block{&state, step.kind == Kind::native_kernel ? memory : nullptr};
    const void* place = &block.memory;
    switch (step.kind) {
      case Kind::kernel:
        if (!set_arguments(step, memory)) return CL_INVALID_KERNEL_ARGS;
        return with(clEnqueueNDRangeKernel, kernels_[step.thread].get(), 1, nullptr, &program_.cells[cell].words,
                    nullptr);
      case Kind::native_kernel:
        return with(clEnqueueNativeKernel, run_task, &block, sizeof block, 1, &memory, &place);
      case Kind::host_task:
      case Kind::edit:
        return with(clEnqueueNativeKernel, run_task, &block, sizeof block, 0, nullptr, nullptr);
      case Kind::transfer:
      case Kind::rectangle:
        return transfer(step, cell, with);
      case Kind::fill:
        return fill(step, cell, with);
      case Kind::map: {
        cl_int status = CL_SUCCESS;
        const auto map = [&](auto... arguments) { return clEnqueueMapBuffer(arguments..., &status); };
        state.mapping = static_cast<Word*>(with(map, memory, step.blocking, CL_MAP_READ | CL_MAP_WRITE, 0, size));
        return status;
      }
      case Kind::unmap:
        return with(clEnqueueUnmapMemObject, memory, states_[state.index - 2].mapping);
      case Kind::probe: {
        Words& probed = outcome_.steps[state.index].probed;
        probed.resize(size / sizeof(Word));
        return with(clEnqueueReadBuffer, memory, step.blocking, 0, size, probed.data());
      }
      default:
        return with(step.kind == Kind::marker ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList);
    }
  }

  bool set_arguments(const Step& step, cl_mem target) {
    const std::array<cl_mem, 3> buffers{target, cells_[step.sources[0]].get(), cells_[step.sources[1]].get()};
    cl_kernel kernel = kernels_[step.thread].get();
    for (cl_uint i = 0; i < buffers.size(); ++i) need(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    need(clSetKernelArg(kernel, 3, sizeof(Word), &step.salt));
    need(clSetKernelArg(kernel, 4, sizeof(Word), &step.delay));
    return std::ranges::count(buffers, nullptr) == 0;
  }

  cl_int fill(const Step& step, Index cell, const auto& with) {
    const std::size_t origin[] = {0, 0, 0};
    const std::size_t row[] = {program_.cells[cell].words, 1, 1};
    const cl_uint4 colour{{step.salt}};
    if (cl_mem pixels = image(step, cell)) return with(clEnqueueFillImage, pixels, &colour, origin, row);
    if (Word* const words = shared(step, cell))
      return with(clEnqueueSVMMemFill, words, &step.salt, sizeof(Word), bytes(cell));
    return with(clEnqueueFillBuffer, cells_[cell].get(), &step.salt, sizeof(Word), 0, bytes(cell));
  }

  /// Nothing, unless the transfer can be made as one of an image or of shared virtual memory.
  std::optional<cl_int> other_transfer(const Step& step, Index source, Index target, const auto& with) {
    const std::size_t origin[] = {0, 0, 0};
    const std::size_t row[] = {program_.cells[target].words, 1, 1};
    cl_mem from = image(step, source);
    cl_mem to = image(step, target);
    if (from != nullptr && to != nullptr) return with(clEnqueueCopyImage, from, to, origin, origin, row);
    if (to != nullptr && host_[source] != nullptr)
      return with(clEnqueueWriteImage, to, step.blocking, origin, row, 0, 0, host_[source]);
    if (from != nullptr && host_[target] != nullptr)
      return with(clEnqueueReadImage, from, step.blocking, origin, row, 0, 0, host_[target]);
    if (shared(step, source) == nullptr || shared(step, target) == nullptr) return std::nullopt;
    return with(clEnqueueSVMMemcpy, step.blocking, shared(step, target), shared(step, source), bytes(target));
  }

  cl_int transfer(const Step& step, Index target, const auto& with) {
    const Index source = step.sources[0];
    const std::size_t size = bytes(target);
    // Half of the linear ones name the whole buffer, with an offset.
    const auto side = [&](Index index) -> std::pair<cl_mem, std::size_t> {
      const Cell& cell = program_.cells[index];
      if (cell.home != Home::buffer || step.kind == Kind::rectangle || step.salt % 2 == 0)
        return {cells_[index].get(), 0};
      return {buffers_[cell.buffer].get(), cell.offset * sizeof(Word)};
    };
    const auto [from, from_offset] = side(source);
    const auto [to, to_offset] = side(target);
    if (step.kind == Kind::transfer) {
      if (const std::optional<cl_int> status = other_transfer(step, source, target, with)) return *status;
      if (host_[source] != nullptr)
        return with(clEnqueueWriteBuffer, to, step.blocking, to_offset, size, host_[source]);
      if (host_[target] != nullptr)
        return with(clEnqueueReadBuffer, from, step.blocking, from_offset, size, host_[target]);
      return with(clEnqueueCopyBuffer, from, to, from_offset, to_offset, size);
    }
    constexpr std::size_t pitch = row_words * sizeof(Word);
    const std::size_t origin[] = {0, 0, 0};
    const std::size_t region[] = {pitch / 2, size / pitch, 1};
    if (host_[source] != nullptr)
      return with(clEnqueueWriteBufferRect, to, step.blocking, origin, origin, region, pitch, 0, pitch, 0,
                  host_[source]);
    if (host_[target] != nullptr)
      return with(clEnqueueReadBufferRect, from, step.blocking, origin, origin, region, pitch, 0, pitch, 0,
                  host_[target]);
    return with(clEnqueueCopyBufferRect, from, to, origin, origin, region, pitch, 0, pitch, 0);
  }

  static void CL_CALLBACK run_task(void* arguments) {
    const auto [state, memory] = *static_cast<Block*>(arguments);
    Run& run = *state->run;
    const Step& step = run.program_.steps[state->index];
    const Index cell = step.target.value_or(0);
    Word* target = step.kind == Kind::edit ? run.states_[state->index - 1].mapping : static_cast<Word*>(memory);
    if (step.kind == Kind::host_task) target = run.host_[cell];
    const Word* const source = step.sources.empty() ? target : run.host_[step.sources[0]];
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
  std::vector<Words> backing_;
  std::vector<Owned<cl_command_queue, clReleaseCommandQueue>> queues_;
  std::vector<Kernel> kernels_;   // One for each thread.
  std::shared_ptr<Word> shared_;  // What the first buffer lies over, if anything.
  std::vector<Buffer> buffers_;
  std::vector<Buffer> cells_;
  std::vector<Buffer> images_;
  std::vector<Word*> host_;  // Of each cell on the host.
  Event failed_gate_;
  std::vector<State> states_;

  std::mutex mutex_;
  std::condition_variable called_back_;
  int callbacks_due_ = 0;
  Outcome outcome_;
};

}  // namespace

Runner::Runner(cl_device_id device) : devices_{device} {
  if (device == nullptr) {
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
