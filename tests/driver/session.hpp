#pragma once

#include <clq/cl_ext_clq.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace driver_test {

using Events = std::vector<cl_event>;
using Words = std::vector<cl_uint>;

/// An OpenCL call's error.
struct Failed : std::runtime_error {
  explicit Failed(cl_int its_code)
      : std::runtime_error(std::to_string(its_code) + ": " + clGetLastErrorCLQ(nullptr)), code(its_code) {}
  cl_int code;
};

inline void ok(cl_int status) {
  if (status != CL_SUCCESS) throw Failed(status);
}

inline std::string last_error() { return clGetLastErrorCLQ(nullptr); }

/// The code with which `calls` fails, or CL_SUCCESS.
inline cl_int code_of(const std::function<void()>& calls) {
  try {
    calls();
    return CL_SUCCESS;
  } catch (const Failed& failed) {
    return failed.code;
  }
}

inline cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  ok(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

inline cl_int wait_for(cl_event event) { return clWaitForEvents(1, &event); }

/// Polls, and gives up after 10 s.
inline bool eventually(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  return true;
}

/// Empty if there is none.
inline std::vector<cl_device_id> devices(cl_device_type type) {
  cl_uint count = 0;
  if (clGetDeviceIDs(nullptr, type, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> found(count);
  ok(clGetDeviceIDs(nullptr, type, count, found.data(), nullptr));
  return found;
}

inline constexpr const char* kernels = R"(
#include <clq/resident.h>
kernel void poke(global uint* v, ulong at) { v[at] = 1; }
kernel void spin(global volatile uint* v, ulong rounds) { for (ulong i = 0; i < rounds && v[0] == 0; ++i) {} }
kernel void serve(global clq_box* box, global uint* v) {
  clq_word at;
  while (clq_receive(box, &at)) {
    v[at] = 1;
    clq_reply(box, 0);
  }
}
)";

/// A context on a GPU, two queues and `kernels`. It owns what its members create, and its end waits for the queues.
/// Every member throws Failed if a call fails.
class Session {
 public:
  explicit Session(std::size_t gpu = 0) {
    std::vector<cl_device_id> found(gpu + 1);
    ok(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_GPU, found.size(), found.data(), nullptr));
    device = found.back();
    context = make(clReleaseContext, clCreateContext, nullptr, 1, &device, notify, nullptr);
    queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    ordered = new_queue(0);
    program = build();
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  ~Session() {
    for (cl_command_queue one : queues_) clDrainQueueCLQ(one, CL_TRUE);
    while (!owned_.empty()) owned_.pop_back();
  }

  template <class Release, class Create, class... Arguments>
  auto make(Release release, Create create, Arguments... arguments) -> decltype(create(arguments..., nullptr)) {
    cl_int status = CL_INVALID_VALUE;
    auto* const handle = create(arguments..., &status);
    ok(status);
    owned_.emplace_back(handle, release);
    return handle;
  }

  /// Makes an enqueue call, given its arguments up to the wait list.
  template <class Call, class... Arguments>
  cl_event enqueue(const Events& after, Call call, Arguments... arguments) {
    cl_event event = nullptr;
    ok(call(arguments..., after.size(), after.empty() ? nullptr : after.data(), &event));
    owned_.emplace_back(event, clReleaseEvent);
    return event;
  }

  void release(const void* handle) {
    std::erase_if(owned_, [handle](const std::shared_ptr<void>& one) { return one.get() == handle; });
  }

  cl_command_queue new_queue(cl_command_queue_properties properties) {
    const cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, properties, 0};
    return queues_.emplace_back(make(clReleaseCommandQueue, clCreateCommandQueueWithProperties, context, device, list));
  }

  cl_program build() {
    const char* source = kernels;
    cl_program built = make(clReleaseProgram, clCreateProgramWithSource, context, 1, &source, nullptr);
    ok(clBuildProgram(built, 0, nullptr, "", nullptr, nullptr));
    return built;
  }

  cl_mem buffer(std::size_t bytes, cl_mem_flags flags = 0) {
    return make(clReleaseMemObject, clCreateBuffer, context, flags, bytes, nullptr);
  }

  /// Shared virtual memory.
  cl_uint* shared_words(std::size_t count) {
    void* const memory = clSVMAlloc(context, 0, 4 * count, 0);
    if (memory == nullptr) throw Failed(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    owned_.emplace_back(memory, [its_context = context](void* words) { clSVMFree(its_context, words); });
    return static_cast<cl_uint*>(memory);
  }

  cl_event gate() { return make(clReleaseEvent, clCreateUserEvent, context); }
  cl_kernel kernel(const char* name) { return make(clReleaseKernel, clCreateKernel, program, name); }

  /// Launches `poke` or `spin`.
  cl_event launch(cl_command_queue on, const char* name, cl_mem memory, cl_ulong number, const Events& after = {},
                  const std::vector<std::size_t>& groups = {1}) {
    const std::size_t group[] = {1, 1, 1};
    cl_kernel function = kernel(name);
    ok(clSetKernelArg(function, 0, sizeof(cl_mem), &memory));
    ok(clSetKernelArg(function, 1, sizeof number, &number));
    return enqueue(after, clEnqueueNDRangeKernel, on, function, groups.size(), nullptr, groups.data(), group);
  }

  /// Makes `serve` resident.
  cl_resident_clq resident(cl_mem memory) {
    const cl_arg_clq argument{CL_ARG_BUFFER_CLQ, 0, memory};
    const cl_launch_clq launch{.kernel = kernel("serve"),
                               .work_dim = 1,
                               .global_size = {1},
                               .local_size = {1},
                               .arg_count = 1,
                               .args = &argument};
    constexpr cl_ulong idle_time = 100'000'000;
    return make(clReleaseObjectCLQ, clCreateResidentCLQ, context, &launch, 0, idle_time);
  }

  /// What `commands` enqueues on the queue that it is given, as a graph.
  cl_graph_clq record(const std::function<void(cl_command_queue)>& commands) {
    cl_command_queue recording = make(clReleaseCommandQueue, clCreateRecordingQueueCLQ, queue);
    commands(recording);
    return make(clReleaseObjectCLQ, clCreateGraphCLQ, recording);
  }

  // These count in words.
  cl_event fill(cl_command_queue on, cl_mem memory, cl_uint value, std::size_t first, std::size_t count,
                const Events& after = {}) {
    return enqueue(after, clEnqueueFillBuffer, on, memory, &value, sizeof value, 4 * first, 4 * count);
  }

  Words read(cl_mem memory, std::size_t first, std::size_t count, const Events& after = {}) {
    Words words(count);
    enqueue(after, clEnqueueReadBuffer, ordered, memory, CL_TRUE, 4 * first, 4 * count, words.data());
    return words;
  }

  /// Whether a context's callback has been given a message with `part` in it.
  static bool was_told(const std::string& part) {
    const std::lock_guard lock(messages_mutex_);
    return messages_.find(part) != std::string::npos;
  }

  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;  ///< Out of order.
  cl_command_queue ordered = nullptr;
  cl_program program = nullptr;

 private:
  static void notify(const char* message, const void* /*bytes*/, std::size_t /*size*/, void* /*data*/) {
    const std::lock_guard lock(messages_mutex_);
    messages_.append(message).append("\n");
  }

  // A callback may come after the session's end, and during the exit.
  static inline std::mutex messages_mutex_;
  static inline std::string& messages_ = *new std::string;  // NOLINT(bugprone-throwing-static-initialization)

  std::vector<std::shared_ptr<void>> owned_;
  std::vector<cl_command_queue> queues_;
};

}  // namespace driver_test
