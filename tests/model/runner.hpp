#pragma once

// Runs a Program through the standard OpenCL API.

#include <string>
#include <vector>

#include "calls.hpp"
#include "program.hpp"

namespace model {

/// What a run showed.
struct Outcome {
  struct OfStep {
    std::optional<cl_int> status;  ///< Of a command or gate, if the program was told.
    int runs = 0;                  ///< Of its function on the host.
    int callbacks = 0;
    Words probed;
  };

  std::vector<OfStep> steps;
  std::vector<Words> cells;           ///< Empty where one could not be read.
  std::vector<std::string> breaches;  ///< Seen while it ran.
  std::size_t errors = 0;             ///< Calls that returned one.
};

/// A context with the kernels, for one run after another.
class Runner {
 public:
  /// The devices take turns at having a queue. By default they are all of the first platform.
  explicit Runner(std::vector<cl_device_id> devices = {});

  Outcome run(const Program& program) const;

 private:
  std::vector<cl_device_id> devices_;
  Owned<cl_context, clReleaseContext> context_;
  Owned<cl_program, clReleaseProgram> kernels_;
};

}  // namespace model
