// The whole library, from the OpenCL API down, on a back end that fails.

#include <gtest/gtest.h>

#include <deque>
#include <iostream>
#include <map>

#include "../rounds.hpp"
#include "clq/runtime/device.hpp"
#include "clq/schedule/workers.hpp"
#include "faulty_device.hpp"
#include "judge.hpp"

namespace model {
namespace {

using Plan = FaultyDevice::Plan;
using ErrorKind = FaultyDevice::Error::Kind;
using Devices = std::vector<cl_device_id>;
using Breaches = std::vector<std::string>;

/// Runs `body` on new devices that share the plan, and checks that all of their resources come back.
void on_devices(Plan& plan, std::size_t count, const auto& body) {
  {
    std::deque<clq::runtime::Device> devices;
    Devices handles;
    while (handles.size() < count)
      handles.push_back(devices.emplace_back(std::make_unique<FaultyDevice>(plan)).handle());
    body(handles);
    // A callback's worker lets go of its event, and so of the context, a moment after the program has seen it return.
    clq::schedule::program_workers().drain(std::chrono::minutes(1));
  }
  EXPECT_EQ(plan.resources, 0U);
}

void on_device(Plan& plan, const auto& body) {
  on_devices(plan, 1, [&](const Devices& one) { body(one[0]); });
}

Program short_program(unsigned seed, std::size_t steps) {
  return generate(seed, {.steps = steps, .cell_words = {32, 64, 128}, .failures = false});
}

TEST(GpuPaths, RandomProgramsMatchASequentialRunAndAreReplayed) {
  Plan plan;
  on_device(plan, [](cl_device_id device) {
    const Runner runner({device});
    for (unsigned seed = 1001; seed <= 1000 + rounds(24); ++seed) {
      const Program program = generate(seed);
      ASSERT_EQ(judge(program, runner.run(program)).breaches, Breaches{});
    }
  });
  EXPECT_TRUE(plan.graph_launches != 0 || CLQ_SANITIZED);  // Which may make every kernel too long to replay.
}

TEST(GpuPaths, TheModelNoticesWhenWaitsBetweenLanesAreDropped) {
  if (CLQ_SANITIZED) GTEST_SKIP() << "it races on purpose";
  Plan plan{.drops_waits = true};
  on_device(plan, [](cl_device_id device) {
    const Runner runner({device});
    bool noticed = false;
    for (unsigned seed = 1; seed <= 200 && !noticed; ++seed) {
      const Program program = generate(seed);
      noticed = !judge(program, runner.run(program)).breaches.empty();
    }
    EXPECT_TRUE(noticed);
  });
}

/// Runs the program, and then again if the device should still work.
void survive(Plan& plan, std::size_t count, const Program& program) {
  const Faults faults = plan.kind == ErrorKind::fault ? Faults::lost_device : Faults::refusals;
  on_devices(plan, count, [&](const Devices& devices) {
    try {
      const Runner runner(devices);
      EXPECT_EQ(judge(program, runner.run(program), faults).breaches, Breaches{});
    } catch (const Refusal&) {
      EXPECT_STRNE(plan.failed, "");
    }
    if (plan.kind == ErrorKind::fault || plan.calls < plan.failing_call) return;
    const Program brief = short_program(1, 10);
    EXPECT_EQ(judge(brief, Runner(devices).run(brief)).breaches, Breaches{});
  });
}

struct Trial {
  const char* name;
  unsigned seed;
  std::size_t devices;
};

class EachCall : public testing::TestWithParam<std::tuple<ErrorKind, Trial>> {};

TEST_P(EachCall, FailsInTurnWithAnErrorOrTheRightResultAndNoLeak) {
  const auto [kind, trial] = GetParam();
  const std::size_t devices = trial.devices;
  const Program program = short_program(trial.seed, 50);
  std::map<std::string, int> failures;
  for (std::size_t call = 1;; call += CLQ_SANITIZED ? 7 : 1) {
    Plan plan{.failing_call = call, .kind = kind};
    survive(plan, devices, program);
    ASSERT_FALSE(HasFailure()) << "when call " << call << " (" << plan.failed << ") failed";
    if (plan.calls < call) break;
    ++failures[plan.failed.load()];
  }
  for (const auto& [name, count] : failures) std::cout << name << ": " << count << '\n';
  // Where calls are left out, the rare kinds may not have been among them.
  for (const char* name : {"start", "allocate", "pin", "submit", "record", "reached"}) {
    if (failures.contains(name)) continue;
    Plan plan{.only = name, .failing_call = 1, .kind = kind};
    survive(plan, devices, program);
    EXPECT_STREQ(plan.failed, name);
  }
}

std::string name_of(const testing::TestParamInfo<EachCall::ParamType>& info) {
  const auto [kind, trial] = info.param;
  return std::string(trial.name) + (kind == ErrorKind::fault ? "ForGood" : "Once");
}

INSTANTIATE_TEST_SUITE_P(Faults, EachCall,
                         testing::Combine(testing::Values(ErrorKind::out_of_memory, ErrorKind::fault),
                                          testing::Values(Trial{"Buffers", 2, 1}, Trial{"ImagesAndSvm", 3, 1},
                                                          Trial{"TwoDevices", 49, 2})),
                         name_of);

/// Runs programs until the plan's call has failed, which they must not notice.
void get_by(Plan& plan) {
  on_device(plan, [&](cl_device_id device) {
    const Runner runner({device});
    for (unsigned seed = 1; seed <= 1000 && *plan.failed == '\0'; ++seed) {
      const Program program = short_program(seed, 500);
      ASSERT_EQ(judge(program, runner.run(program)).breaches, Breaches{})
          << plan.only.load() << ' ' << plan.failing_call;
    }
  });
  EXPECT_STREQ(plan.failed, plan.only);
}

TEST(Faults, ProgramsGetByWithoutFencesWaitsOrGraphs) {
  for (const char* name : {"make a fence", "record", "wait", "reached", "since", "make a graph", "update", "launch"}) {
    Plan plan{.only = name};
    get_by(plan);
  }
}

TEST(Faults, AReplayMayFailAtAnyPoint) {
  for (const char* name : {"make a graph", "update", "launch"}) {
    for (const std::size_t call : {1, 2, 3, 5, 8, 13}) {
      if (call > rounds(13)) break;
      Plan plan{.only = name, .failing_call = call};
      get_by(plan);
    }
  }
}

/// A context and an in-order queue.
struct Line {
  explicit Line(cl_device_id device)
      : context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr)),
        queue(clCreateCommandQueueWithProperties(context.get(), device, nullptr, nullptr)) {}

  Owned<cl_mem, clReleaseMemObject> buffer(std::size_t bytes) {
    return Owned<cl_mem, clReleaseMemObject>(clCreateBuffer(context.get(), 0, bytes, nullptr, &status));
  }

  cl_int fill(cl_mem memory, Word value, std::size_t bytes = sizeof(Word)) const {
    return clEnqueueFillBuffer(queue.get(), memory, &value, sizeof value, 0, bytes, 0, nullptr, nullptr);
  }

  Word read(cl_mem memory) {
    Word value = 0;
    status = clEnqueueReadBuffer(queue.get(), memory, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
    return value;
  }

  Owned<cl_context, clReleaseContext> context;
  Owned<cl_command_queue, clReleaseCommandQueue> queue;
  cl_int status = CL_SUCCESS;
};

TEST(Faults, AFailedCommandWithNoEventComesBackFromTheNextBlockingCall) {
  Plan plan;
  on_device(plan, [&](cl_device_id device) {
    Line line(device);
    const auto memory = line.buffer(64);
    plan.only = "submit";
    EXPECT_EQ(line.fill(memory.get(), 1), CL_SUCCESS);
    EXPECT_EQ(clFinish(line.queue.get()), CL_OUT_OF_RESOURCES);
    plan.only = nullptr;
    line.fill(memory.get(), 2);
    EXPECT_EQ(line.read(memory.get()), 2U);
    EXPECT_EQ(line.status, CL_SUCCESS);
  });
}

class Memory : public testing::TestWithParam<bool> {
 protected:
  static constexpr std::size_t size = 1 << 20;
  Plan plan{.memory_bytes = 3 * size, .fast_frees = GetParam()};
};

TEST_P(Memory, RunsOutAndTheQueueWorksAgainAfterARelease) {
  on_device(plan, [&](cl_device_id device) {
    Line line(device);
    std::array buffers{line.buffer(size), line.buffer(size), line.buffer(size)};
    EXPECT_EQ(line.buffer(size), nullptr);
    EXPECT_EQ(line.status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    line.fill(buffers[0].get(), 1, size);
    buffers[0].reset();
    buffers[0] = line.buffer(size);
    line.fill(buffers[0].get(), 2, size);
    EXPECT_EQ(line.read(buffers[0].get()), 2U);
  });
}

TEST_P(Memory, ServesALoopThatCreatesAndReleasesWithoutWaiting) {
  on_device(plan, [&](cl_device_id device) {
    Line line(device);
    for (Word round = 0; round < rounds(300); ++round) {
      const auto memory = line.buffer(size);
      ASSERT_EQ(line.status, CL_SUCCESS) << "in round " << round;
      line.fill(memory.get(), round, size);
    }
    EXPECT_EQ(clFinish(line.queue.get()), CL_SUCCESS);
  });
}

INSTANTIATE_TEST_SUITE_P(Faults, Memory, testing::Bool(),
                         [](const auto& pools) { return pools.param ? "WithPools" : "WithoutPools"; });

}  // namespace
}  // namespace model
