#pragma once

#include <cuda.h>

#include <cstddef>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace mock {

/// What a kernel does, since none but clq's copy and fill is run.
enum class Habit {
  ends,
  spins,        ///< For as long as it has this habit.
  faults,       ///< As a write out of bounds does.
  is_refused,   ///< At its launch.
  needs_stack,  ///< Its launch needs `stack_bytes` of free memory.
};

inline constexpr std::size_t stack_bytes = std::size_t{16} << 20;

/// How a test sets up the mock driver, and what it sees of it. `mutex` guards this and all of the mock.
struct Control {
  /// The `nth` call of a function fails. With an illegal address, so do all later calls in a context.
  struct Failure {
    std::string call;
    long nth = 0;
    CUresult result = CUDA_SUCCESS;
  };

  std::mutex mutex;

  int version = 13000;
  int devices = 1;
  int capability = 90;
  bool has_pools = true;
  std::size_t memory = std::size_t{1} << 30;
  std::map<std::string, Habit> habits;
  Failure failure;

  bool failure_met = false;
  std::map<std::string, long> calls;  ///< By function, without its version.
  std::map<std::string, long> runs;   ///< By kernel. A graph's empty node counts as "nothing".
  std::map<std::string, long> live;   ///< By kind of handle.
  std::map<CUstream, int> priorities;
  CUstream last_launch = nullptr;     ///< Of a kernel or a graph.
  std::multiset<std::size_t> pinned;  ///< The size of each live block.
};

}  // namespace mock

extern "C" mock::Control* mock_control();
