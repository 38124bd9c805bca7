#pragma once

// Shorter ways to call OpenCL.

#include <CL/cl.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "benchmarks/opencl/owned.hpp"

namespace model {

using bench::Owned;

/// Thrown when what a program needs cannot be made.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void need(cl_int status) {
  if (status != CL_SUCCESS) throw Refusal("OpenCL error " + std::to_string(status));
}

auto create(auto function, auto... arguments) {
  cl_int status = CL_INVALID_VALUE;
  auto* const handle = function(arguments..., &status);
  need(status);
  return handle;
}

/// Calls an enqueue function with the arguments that all of them have.
struct Enqueue {
  cl_command_queue queue;
  std::vector<cl_event> after;
  cl_event* event = nullptr;

  auto operator()(auto function, auto... arguments) const {
    return function(queue, arguments..., static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(),
                    event);
  }
};

}  // namespace model
