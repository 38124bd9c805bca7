#pragma once

// What every entry point of the mock does around its own job.

#include <string_view>

#include "gpu.hpp"

namespace mock {

inline Gpu& gpu = *new Gpu;  // NOLINT(bugprone-throwing-static-initialization): it must outlast the exit
inline thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

enum class Needs { nothing, start, context };

/// What the call is to return instead of doing its job, if anything.
inline CUresult enter(const char* call, Needs needs) {
  current_call = call;
  demand(needs == Needs::nothing || gpu.started, "cuInit has not succeeded");
  demand(needs != Needs::context || current_context != nullptr, "no context is current");
  const std::string name(std::string_view(call).substr(0, std::string_view(call).find('_')));
  const Control::Failure& failure = control.failure;
  if (++control.calls[name] != failure.nth || name != failure.call) {
    return needs == Needs::context ? gpu.sticky : CUDA_SUCCESS;
  }
  control.failure_met = true;
  if (failure.result == CUDA_ERROR_ILLEGAL_ADDRESS) gpu.sticky = failure.result;
  return failure.result;
}

inline CUresult attempt(const std::function<void()>& job) {
  try {
    job();
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    return refusal.result;
  }
}

inline CUresult serve(const char* call, Needs needs, const std::function<void()>& job) {
  const std::lock_guard lock(control.mutex);
  const CUresult result = enter(call, needs);
  return result != CUDA_SUCCESS ? result : attempt(job);
}

inline CUresult serve(const char* call, const std::function<void()>& job) { return serve(call, Needs::context, job); }

/// Does its job even when it returns an error, so that the counts show whether clq has given everything back.
inline CUresult release(const char* call, Needs needs, const std::function<void()>& job) {
  const std::lock_guard lock(control.mutex);
  const CUresult result = enter(call, needs);
  job();
  return result;
}

inline void wait_for_device() {
  attempt([] { gpu.advance(); });
}

inline void check_device(CUdevice device) {
  demand(device >= 0 && device < control.devices, "there is no such device");
}

inline void enqueue(CUstream stream, std::function<void()> work) {
  gpu.push(stream, [work = std::move(work)] {
    work();
    return true;
  });
}

}  // namespace mock
