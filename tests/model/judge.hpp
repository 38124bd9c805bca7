#pragma once

#include <string>
#include <vector>

#include "runner.hpp"

namespace model {

struct Verdict {
  std::vector<std::string> breaches;  ///< Each names the seed.
  std::size_t commands = 0;
  std::size_t failed = 0;      ///< Of those.
  std::size_t compared = 0;    ///< Cells and probes.
  std::size_t unknowable = 0;  ///< Those that depend on a command which may or may not have run.
};

enum class Faults {
  none,
  refusals,     ///< Any command may fail, and half way.
  lost_device,  ///< Also, a command that fails with its predecessor may have run on the device, if that one had too.
};

/// Compares an outcome with making the steps one at a time, without those that failed.
Verdict judge(const Program& program, const Outcome& outcome, Faults faults = Faults::none);

}  // namespace model
