// Each call of the mock driver fails in turn, under a program that checks its results.

#include <set>
#include <sstream>

#include "process.hpp"
#include "workload.hpp"

namespace driver_test {
namespace {

struct Workload {
  const char* name;
  bool is_optional;
  int gpus;
  std::vector<const char*> takers;  ///< The functions that it calls and that take device memory.
};

/// The functions that a workload calls, and how many streams it leaves.
struct Census {
  std::set<std::string> functions;
  long streams = 0;
};

/// Each of a function's first 16 calls is failed, and then ever fewer. Sanitizers are slow, so with one there are gaps
/// from the start.
long next_to_fail(long nth) {
  if (CLQ_SANITIZED) return 4 * nth;
  return nth < 16 ? nth + 1 : nth + nth / 2;
}

/// clq lists its devices once, so after one of these has failed it may have none.
bool lists_devices(const std::string& function) {
  return function == "cuInit" || function == "cuDriverGetVersion" ||
         (function.starts_with("cuDevice") && function != "cuDevicePrimaryCtxRetain");
}

class EachCall : public testing::TestWithParam<Workload> {
 protected:
  /// Gives the workload's error, or CL_SUCCESS, and checks that it has left nothing behind.
  static cl_int run() {
    const Workload& workload = GetParam();
    mock()->devices = workload.gpus;
    const cl_int code =
        code_of([&] { workload.is_optional ? use_optional_features(workload.gpus) : use_everything(); });
    expect_all_given_back(workload.gpus, workload.is_optional);
    return code;
  }

  static Census take_census() {
    const auto body = [] {
      const cl_int code = run();
      std::printf("%ld", live("stream"));
      for (const auto& [function, count] : std::map(mock()->calls)) std::printf(" %s", function.c_str());
      return code != CL_SUCCESS || HasFailure() ? 1 : 0;
    };
    const Outcome outcome = forked(body, 60);
    EXPECT_EQ(outcome.code, 0) << outcome.output;
    Census census;
    std::istringstream words(outcome.output);
    words >> census.streams;
    for (std::string function; words >> function;) census.functions.insert(function);
    return census;
  }

  /// Runs the workload again and again, and fails another call of `function` each time.
  /// `check` is told whether it met an error. Says how many calls were failed.
  static int fail_in_turn(const std::string& function, CUresult result, const std::function<void(bool)>& check) {
    constexpr int never_met = 77;
    int count = 0;
    for (long nth = 1;; nth = next_to_fail(nth), ++count) {
      const auto body = [&] {
        mock()->failure = {function, nth, result};
        const bool erred = run() != CL_SUCCESS;
        const bool met = mock()->failure_met;
        mock()->failure = {};
        EXPECT_TRUE(met || !erred);
        if (met) check(erred);
        if (HasFailure()) return 1;
        return met ? 0 : never_met;
      };
      const Outcome outcome = forked(body, 60);
      if (outcome.code == 0) continue;
      EXPECT_EQ(outcome.code, never_met) << "call " << nth << " of " << function << "\n" << outcome.output;
      return count;
    }
  }
};

TEST_P(EachCall, MayFailAndTheDeviceGoesOnWorking) {
  on_driver(mock_13_0, [] {
    const Census census = take_census();
    int failed = 0;
    for (const std::string& function : census.functions) {
      if (HasFailure()) break;
      failed += fail_in_turn(function, CUDA_ERROR_UNKNOWN, [&](bool erred) {
        if (erred && lists_devices(function) && devices(CL_DEVICE_TYPE_ALL).empty()) return;
        EXPECT_EQ(run(), CL_SUCCESS);
        EXPECT_EQ(live("stream"), census.streams);
      });
    }
    std::printf("%d calls were failed\n", failed);
    EXPECT_GT(failed, 50);
  });
}

TEST_P(EachCall, ThatTakesDeviceMemoryIsTriedAgainWhenThatIsShort) {
  on_driver(mock_13_0, [] {
    for (const char* function : GetParam().takers) {
      if (HasFailure()) break;
      EXPECT_GT(fail_in_turn(function, CUDA_ERROR_OUT_OF_MEMORY, [](bool erred) { EXPECT_FALSE(erred); }), 0)
          << function;
    }
  });
}

TEST_P(EachCall, MayBeTheFirstToMeetAFaultAndNothingWorksAfterIt) {
  on_driver(mock_13_0, [] {
    int failed = 0;
    for (const std::string& function : take_census().functions) {
      if (lists_devices(function) || HasFailure()) continue;
      failed +=
          fail_in_turn(function, CUDA_ERROR_ILLEGAL_ADDRESS, [](bool /*erred*/) { EXPECT_NE(run(), CL_SUCCESS); });
    }
    std::printf("%d calls were failed\n", failed);
    EXPECT_GT(failed, 50);
  });
}

INSTANTIATE_TEST_SUITE_P(
    Mock, EachCall,
    testing::Values(Workload{"Buffers",
                             false,
                             1,
                             {"cuEventCreate", "cuGraphInstantiate", "cuGraphLaunch", "cuLaunchKernel", "cuMemAlloc",
                              "cuMemAllocFromPoolAsync", "cuModuleGetFunction"}},
                    Workload{"ImagesAndSvm",
                             true,
                             1,
                             {"cuArray3DCreate", "cuLaunchKernel", "cuMemCreate", "cuSurfObjectCreate",
                              "cuTexObjectCreate"}},
                    Workload{"TwoGpus", true, 2, {"cuArray3DCreate", "cuEventCreate", "cuMemAlloc"}}),
    [](const auto& workload) { return workload.param.name; });

}  // namespace
}  // namespace driver_test
