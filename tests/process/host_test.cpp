// What programs do to the process that clq lives in.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>

#include "scenario.hpp"

namespace process_test {
namespace {

/// Longer than an exit may take, so that a process which waits for such a kernel counts as hung.
constexpr cl_ulong too_long_ms = 60'000;
constexpr unsigned seconds_to_exit = 25;

[[noreturn]] void leave_without_waiting() {
  alarm(seconds_to_exit);
  leave();
}

/// Constructed before OpenCL starts, and so destroyed after clq and the driver have run their exit handlers.
struct LastWill {
  ~LastWill() {  // NOLINT(bugprone-exception-escape): that fails the test
    if (step && !step()) std::_Exit(3);
  }
  std::function<bool()> step;
} last_will;

/// What a program keeps in global variables.
struct Handles {
  explicit Handles(cl_device_id device)
      : context(create(clCreateContext, nullptr, 1, &device, nullptr, nullptr)),
        queue(create(clCreateCommandQueueWithProperties, context, device, nullptr)),
        small(create(clCreateBuffer, context, 0, 4, nullptr)),
        large(create(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, 4 << 20, nullptr)),
        gate(create(clCreateUserEvent, context)) {
    const std::string code = storing(7);
    const char* letters = code.c_str();
    program = create(clCreateProgramWithSource, context, 1, &letters, nullptr);
    ok(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
    kernel = create(clCreateKernel, program, "k");
    for (cl_mem memory : {large, small}) {
      set_arguments(kernel, memory);
      ok(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    }
  }

  bool release() const {
    return (clReleaseContext(context) | clReleaseCommandQueue(queue) | clReleaseMemObject(small) |
            clReleaseMemObject(large) | clReleaseProgram(program) | clReleaseKernel(kernel) | clReleaseEvent(gate)) ==
           CL_SUCCESS;
  }

  cl_context context;
  cl_command_queue queue;
  cl_mem small;
  cl_mem large;
  cl_event gate;
  cl_program program = nullptr;
  cl_kernel kernel = nullptr;
};

/// Whether a forked child that runs `body`, and then its exit handlers, succeeds.
bool in_fork(const std::function<bool()>& body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(seconds_to_exit);
    // LeakSanitizer would run next, and miss what the parent's other threads hold.
    last_will.step = []() -> bool { std::_Exit(0); };
    if (!body()) std::_Exit(1);
    std::exit(2);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(Exit, WithEveryKindOfCommandPending) {
  in_new_process([] {
    Session session;
    Cells cells(session, 1);
    Bytes host(8 << 20);
    cl_mem large = session.buffer(host.size());
    for (int round = 0; round < 40; ++round) {  // Often enough to be replayed.
      for (int step = 0; step < 50; ++step) cells.bump(session.ordered, 0);
      ok(round < 10 ? clFinish(session.ordered) : clFlush(session.ordered));
    }
    for (int round = 0; round < 20; ++round) {
      cl_event written =
          session.enqueue({}, clEnqueueWriteBuffer, session.ordered, large, CL_FALSE, 0, host.size(), host.data());
      session.enqueue({}, clEnqueueReadBuffer, session.ordered, large, CL_FALSE, 0, host.size(), host.data());
      ok(clSetEventCallback(written, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
      session.host_task(session.queue, [] {}, {written});
    }
    leave_without_waiting();
  });
}

TEST(Exit, WhileAKernelRunsAndAHostTaskNeverReturns) {
  in_new_process([] {
    Session session;
    std::atomic<bool> started = false;
    session.host_task(session.queue, [&] {
      started = true;
      while (true) pause();
    });
    EXPECT_TRUE(eventually([&] { return started.load(); }));
    EXPECT_GT(status_of(session.spin(too_long_ms).event), CL_COMPLETE);
    leave_without_waiting();
  });
}

TEST(Exit, WithAGateNeverOpenedAndAThreadThatWaitsBehindIt) {
  in_new_process([] {
    Session session;
    Cells cells(session, 1);
    cl_event held = cells.doomed(session.queue, 0, {session.gate()});
    session.host_task(session.queue, [] { std::_Exit(4); }, {held});
    std::atomic<bool> waits = false;
    std::thread([&] {
      waits = true;
      clFinish(session.queue);
      std::_Exit(5);
    }).detach();
    EXPECT_TRUE(eventually([&] { return waits.load(); }) && cells.agree());
    leave_without_waiting();
  });
}

TEST(Exit, FromAHostTaskThatTheMainThreadWaitsFor) {
  const auto scenario = [] {
    Session session;
    Cells cells(session, 1);
    wait({session.host_task(session.queue, [] { std::exit(6); }, {cells.bump(session.queue, 0)})});
  };
  in_new_process(scenario, 6);
}

TEST(Exit, FromACallback) {
  const auto scenario = [] {
    Session session;
    Cells cells(session, 1);
    cl_event gate = session.gate();
    session.on_status(cells.bump(session.queue, 0, {gate}), CL_COMPLETE, [](cl_int) { std::exit(6); });
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    while (true) pause();
  };
  in_new_process(scenario, 6);
}

TEST(StaticDestructors, MayReleaseEverythingWithWorkHeld) {
  in_new_process([] {
    const Handles handles(Session().device);
    ok(clEnqueueTask(handles.queue, handles.kernel, 1, &handles.gate, nullptr));
    last_will.step = [=] { return handles.release(); };
  });
}

// By then a GPU's driver may have shut down, which is an error and not a hang.
TEST(StaticDestructors, MayOpenAGateAndWaitBeforeTheyRelease) {
  in_new_process([] {
    const Session session;
    const Handles handles(session.device);
    ok(clEnqueueTask(handles.queue, handles.kernel, 1, &handles.gate, nullptr));
    last_will.step = [handles, on_gpu = session.on_gpu()] {
      cl_uint value = 0;
      clSetUserEventStatus(handles.gate, CL_COMPLETE);
      const cl_int status =
          clEnqueueReadBuffer(handles.queue, handles.small, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr);
      return (status == CL_SUCCESS ? value == 7 : on_gpu) && handles.release();
    };
  });
}

TEST(StaticDestructors, MayWaitForAnEdgeBetweenDevices) {
  in_new_process([] {
    setenv("CLQ_DEVICE_COPIES", "2", 1);
    const Session session;
    std::array<cl_device_id, 2> both{};
    ok(clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, both.size(), both.data(), nullptr));
    cl_context context = create(clCreateContext, nullptr, both.size(), both.data(), nullptr, nullptr);
    cl_command_queue first = create(clCreateCommandQueueWithProperties, context, both[0], nullptr);
    cl_command_queue second = create(clCreateCommandQueueWithProperties, context, both[1], nullptr);
    cl_mem memory = create(clCreateBuffer, context, 0, 4, nullptr);
    last_will.step = [=, on_gpu = session.on_gpu()] {
      const cl_uint seven = 7;
      cl_uint value = 0;
      cl_event written = nullptr;
      clEnqueueWriteBuffer(first, memory, CL_FALSE, 0, 4, &seven, 0, nullptr, &written);
      const cl_int status = clEnqueueReadBuffer(second, memory, CL_TRUE, 0, 4, &value, 1, &written, nullptr);
      clReleaseEvent(written);
      const cl_int released = clReleaseMemObject(memory) | clReleaseCommandQueue(first) |
                              clReleaseCommandQueue(second) | clReleaseContext(context);
      return (status == CL_SUCCESS ? value == seven : on_gpu) && released == CL_SUCCESS;
    };
  });
}

TEST(Fork, BeforeTheDevicesAreListedLeavesBothProcessesWorking) {
  in_new_process([] {
    cl_platform_id platform = nullptr;
    ok(clGetPlatformIDs(1, &platform, nullptr));
    EXPECT_TRUE(in_fork([] { return Session().computes(1); }));
    EXPECT_TRUE(Session().computes(2));
  });
}

TEST(Fork, AfterwardsGivesTheChildErrorsAndLeavesTheParentAlone) {
  in_new_process([] {
    Session session;
    Cells cells(session, 1);
    cl_event gate = session.gate();
    cl_event held = cells.bump(session.queue, 0, {gate});
#ifndef __SANITIZE_ADDRESS__  // Its own allocator does not survive such a fork.
    // Another thread is inside the library, and may hold its locks, at each fork.
    const std::jthread busy([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        clEnqueueMarkerWithWaitList(session.ordered, 0, nullptr, nullptr);
        clFinish(session.ordered);
      }
    });
#endif
    const auto gets_errors = [&] {
      cl_uint count = 0;
      const cl_int statuses[] = {clSetUserEventStatus(gate, CL_COMPLETE),
                                 wait({held}),
                                 clFinish(session.ordered),
                                 clReleaseMemObject(cells.memory),
                                 refusal(clCreateContext, nullptr, 1, &session.device, nullptr, nullptr),
                                 clGetDeviceIDs(session.platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count)};
      return testing::Value(statuses, testing::Each(CL_OUT_OF_RESOURCES)) &&
             testing::Value(clGetLastErrorCLQ(nullptr), HasSubstr("forked"));
    };
    for (int round = 0; round < 8; ++round) EXPECT_TRUE(in_fork(gets_errors));
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    ok(wait({held}));
    EXPECT_TRUE(cells.agree());
  });
}

void expect_builds_to_work_and_fail() {
  setenv("CLQ_CACHE_DIR", scratch().c_str(), 1);
  Session session;
  EXPECT_TRUE(session.computes(7));
  EXPECT_THAT(session.build("kernel void k() { absent = 1; }").log, HasSubstr("absent"));
  const Build crashed = session.build("#pragma clang __debug crash\n");
  EXPECT_EQ(crashed.status, CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(crashed.log, HasSubstr("clq-cc"));
}

TEST(Children, MayBeIgnored) {
  in_new_process([] {
    std::signal(SIGCHLD, SIG_IGN);
    expect_builds_to_work_and_fail();
    EXPECT_EQ(std::signal(SIGCHLD, SIG_DFL), SIG_IGN);
  });
}

TEST(Children, MayAllBeReapedByAHandlerThatInterruptsSystemCalls) {
  in_new_process([] {
    struct sigaction reap{};
    reap.sa_handler = [](int) {
      const int before = errno;
      while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
      errno = before;
    };
    sigaction(SIGCHLD, &reap, nullptr);
    expect_builds_to_work_and_fail();
  });
}

TEST(Children, OfTheProgramAreLeftForItToReap) {
  in_new_process([] {
    const pid_t child = fork();
    if (child == 0) std::_Exit(9);
    expect_builds_to_work_and_fail();
    int status = 0;
    EXPECT_EQ(waitpid(-1, &status, 0), child);
    EXPECT_EQ(WEXITSTATUS(status), 9);
  });
}

TEST(StandardStreams, MayBeClosed) {
  in_new_process([] {
    const int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
    expect_builds_to_work_and_fail();
    dup2(errors, STDERR_FILENO);
  });
}

TEST(StandardStreams, KeepTheProgramsInputFromTheCompiler) {
  in_new_process([] {
    setenv("CLQ_CACHE_DIR", scratch().c_str(), 1);
    dup2(open(write_file("input", "unread").c_str(), O_RDONLY), STDIN_FILENO);
    EXPECT_TRUE(Session().computes(7));
    EXPECT_EQ(lseek(STDIN_FILENO, 0, SEEK_CUR), 0);
  });
}

// A GPU loads a program only once its kernels have ended, so there the spinning one must run out of time.
TEST(BusyDevice, TakesCommandsWhileAProgramIsBuiltAndThenRunsIt) {
  in_new_process([] {
    setenv("CLQ_CACHE_DIR", scratch().c_str(), 1);
    Session session;
    Cells cells(session, 1);
    const std::string code = storing(7);
    cl_program program = session.source(code.c_str());
    const Spinner spinner = session.spin(session.on_gpu() ? 1500 : too_long_ms);
    std::future<cl_int> built =
        std::async(std::launch::async, clBuildProgram, program, 0, nullptr, nullptr, nullptr, nullptr);
    do {
      ok(wait({session.host_task(session.queue, [] {}, {cells.bump(session.queue, 0)})}));
    } while (built.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready);

    ok(built.get());
    EXPECT_EQ(session.result_of(program), 7U);
    EXPECT_TRUE(cells.agree());
    EXPECT_TRUE(session.on_gpu() || status_of(spinner.event) > CL_COMPLETE);
    ok(clSetStopFlagCLQ(spinner.flag, CL_TRUE));
    ok(wait({spinner.event}));
  });
}

}  // namespace
}  // namespace process_test
