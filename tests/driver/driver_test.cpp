// The CUDA back end on the mock driver, which ends the process if one of the driver's rules is broken.

#include "process.hpp"
#include "workload.hpp"

namespace driver_test {
namespace {

using mock::Habit;

void expect_no_device(const std::string& why) {
  cl_uint count = 0;
  EXPECT_EQ(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_ALL, 0, nullptr, &count), CL_DEVICE_NOT_FOUND);
  EXPECT_TRUE(contains(last_error(), why)) << last_error();
}

void expect_host_device() {
  EXPECT_EQ(devices(CL_DEVICE_TYPE_GPU).size(), 0U);
  EXPECT_EQ(devices(CL_DEVICE_TYPE_CPU).size(), 1U);
}

TEST(Starting, WithoutADriverGivesTheHostDevice) {
  on_driver(installed_driver, [] {
    if (dlopen("libcuda.so.1", RTLD_LAZY) != nullptr) GTEST_SKIP();
    unsetenv("CLQ_BACKEND");
    expect_host_device();
  });
}

TEST(Starting, WithoutACardGivesTheHostDevice) {
  on_driver(mock_13_0, [] {
    mock()->devices = 0;
    expect_host_device();
  });
}

TEST(Starting, WithoutACardGivesNoDeviceIfCudaWasAskedFor) {
  on_driver(mock_13_0, [] {
    mock()->devices = 0;
    setenv("CLQ_BACKEND", "cuda", 1);
    expect_no_device("there is no GPU");
  });
}

TEST(Starting, OnTheHostLeavesTheDriverAlone) {
  on_driver(mock_13_0, [] {
    setenv("CLQ_BACKEND", "host", 1);
    expect_host_device();
    EXPECT_EQ(calls("cuInit"), 0);
  });
}

TEST(Starting, ReportsADriverThatIsTooOld) {
  on_driver(mock_11_8, [] { expect_no_device("driver 525 (CUDA 12.0) or later"); }, "driver 525");
}

TEST(Starting, ReportsADamagedDriver) {
  on_driver(damaged_driver, [] { expect_no_device("damaged/libcuda.so.1"); }, "the NVIDIA driver failed to start");
}

TEST(Starting, ReportsADriverThatFailsToStart) {
  on_driver(mock_13_0, [] {
    mock()->failure = {"cuInit", 1, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH};
    expect_no_device("cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH");
  });
}

TEST(Starting, CanBeTriedAgainAfterTheDeviceWasUnavailable) {
  on_driver(mock_13_0, [] {
    mock()->failure = {"cuDevicePrimaryCtxRetain", 1, CUDA_ERROR_DEVICE_UNAVAILABLE};
    EXPECT_EQ(code_of([] { Session(); }), CL_DEVICE_NOT_AVAILABLE);
    use_everything();
  });
}

TEST(Drivers, TheNewestRunsEverythingAndReplays) {
  on_driver(mock_13_0, [] {
    use_everything();
    {
      Session s;
      cl_mem memory = s.buffer(16);
      const long before = runs("nothing");  // The batch's marker, as a node of a graph.
      cl_uint round = 0;
      EXPECT_TRUE(eventually([&] {
        repeat(s, memory, ++round);
        return runs("nothing") > before + 20;
      }));
    }
    expect_all_given_back();
  });
}

TEST(Drivers, TheOldestRunsAllButCudaCodeOnEveryGpuThatItKnows) {
  on_driver(mock_12_0, [] {
    for (const int capability : {50, 61, 75, 89, 90}) {
      const auto body = [&] {
        mock()->version = 12000;
        mock()->capability = capability;
        use_everything(false);
        Session s;
        EXPECT_EQ(code_of([&] { cuda_kernel(s, 8); }), CL_INVALID_BINARY);
        EXPECT_TRUE(contains(last_error(), "driver 550")) << last_error();
        return testing::Test::HasFailure() ? 1 : 0;
      };
      const Outcome outcome = forked(body, 60);
      EXPECT_EQ(outcome.code, 0) << "sm_" << capability << "\n" << outcome.output;
    }
  });
}

TEST(Drivers, ADeviceWithoutPoolsRunsEverything) {
  on_driver(mock_13_0, [] {
    mock()->has_pools = false;
    use_everything();
    expect_all_given_back();
    const long with_slabs = live("plain block");
    for (int round = 0; round < 5; ++round) use_everything();
    EXPECT_TRUE(eventually([&] { return live("plain block") <= with_slabs; }));
  });
}

TEST(Drivers, EachGpuIsUsedInItsOwnContextAndTheCallersIsLeftAsFound) {
  on_driver(mock_13_0, [] {
    mock()->devices = 2;
    void* const library = dlopen("libcuda.so.1", RTLD_NOW);
    auto* const callers = reinterpret_cast<CUcontext>(0x1000);
    reinterpret_cast<decltype(&cuCtxSetCurrent)>(dlsym(library, "cuCtxSetCurrent"))(callers);
    for (const std::size_t gpu : {0, 1, 0}) use_everything(true, gpu);
    CUcontext current = nullptr;
    reinterpret_cast<decltype(&cuCtxGetCurrent)>(dlsym(library, "cuCtxGetCurrent"))(&current);
    EXPECT_EQ(current, callers);
    expect_all_given_back(2);
  });
}

TEST(Limits, AGridThatIsTooLargeIsSplit) {
  on_driver(mock_13_0, [] {
    Session s;
    ok(wait_for(s.launch(s.queue, "spin", s.buffer(4), 0, {}, {std::size_t{1} << 31, 65536, 2 * 65535 + 1})));
    EXPECT_EQ(runs("spin"), 2 * 2 * 3);
  });
}

TEST(Limits, RowsFurtherApartThanThePitchLimitAreCopied) {
  on_driver(mock_13_0, [] {
    mock()->memory = std::size_t{8} << 30;
    Session s;
    constexpr std::size_t pitch = std::size_t{1} << 31;
    cl_mem wide = s.buffer(pitch + 8);
    const Words rows{1, 2, 3, 4};
    const std::size_t origin[] = {0, 0, 0};
    const std::size_t box[] = {8, 2, 1};
    s.enqueue({}, clEnqueueWriteBufferRect, s.ordered, wide, CL_TRUE, origin, origin, box, pitch, 0, 0, 0, rows.data());
    EXPECT_EQ(s.read(wide, 0, 2), (Words{1, 2}));
    EXPECT_EQ(s.read(wide, pitch / 4, 2), (Words{3, 4}));
  });
}

TEST(Limits, ACudaKernelWithTooManyBytesOfParametersIsRefused) {
  on_driver(mock_13_0, [] {
    Session s;
    launch_cuda_code(s, 4092);
    EXPECT_EQ(runs("take"), 1);
    EXPECT_EQ(code_of([&] { launch_cuda_code(s, 4096); }), CL_OUT_OF_RESOURCES);
    EXPECT_TRUE(contains(last_error(), "take 4100 bytes, and the limit is 4096")) << last_error();
  });
}

TEST(Leaks, AResidentKernelLeavesNothingBehind) {
  on_driver(mock_13_0, [] {
    Session s;
    cl_mem memory = s.buffer(4096);
    const std::map<std::string, long> before = mock()->live;
    for (int round = 0; round < 3; ++round) {
      cl_resident_clq resident = s.resident(memory);
      cl_event resumed = s.enqueue({}, clEnqueueResidentCLQ, s.queue, resident, CL_RESIDENT_RESUME_CLQ, 0);
      ok(wait_for(s.enqueue({resumed}, clEnqueueResidentCLQ, s.queue, resident, CL_RESIDENT_STOP_CLQ, 0)));
      s.release(resident);
    }
    EXPECT_EQ(runs("serve"), 3);
    for (const std::string kind : {"stream", "event", "graph", "executable", "pinned block"}) {
      EXPECT_TRUE(eventually([&] { return live(kind) == (before.contains(kind) ? before.at(kind) : 0); })) << kind;
    }
  });
}

TEST(Launches, ARefusedOneWithNoEventComesBackOnceFromTheNextBlockingCall) {
  const auto body = [] {
    Session s;
    cl_mem memory = s.buffer(16);
    cl_kernel kernel = s.kernel("poke");
    const cl_ulong at = 0;
    const std::size_t one = 1;
    ok(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
    ok(clSetKernelArg(kernel, 1, sizeof at, &at));
    // At first the kernel is launched on a stream, and once it is known to be brief in a chain.
    for (cl_uint round = 0; round < 2; ++round) {
      for (const bool by_read : {false, true}) {
        mock()->habits["poke"] = Habit::is_refused;
        ok(clEnqueueNDRangeKernel(s.ordered, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr));
        EXPECT_LT(by_read ? code_of([&] { s.read(memory, 0, 1); }) : clFinish(s.ordered), 0);
        EXPECT_TRUE(contains(last_error(), "poke")) << last_error();
        EXPECT_EQ(clFinish(s.ordered), CL_SUCCESS);
      }
      mock()->habits["poke"] = Habit::ends;
      for (int launch = 0; launch < 10; ++launch) ok(wait_for(s.launch(s.ordered, "poke", memory, 0)));
      EXPECT_EQ(s.read(memory, 0, 1, {s.fill(s.ordered, memory, round, 0, 1)}), Words{round});
    }
    EXPECT_EQ(runs("poke"), 20);
    EXPECT_TRUE(eventually([] { return Session::was_told("CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"); }));
  };
  on_driver(mock_13_0, body, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES");
}

TEST(Launches, OneThatIsRefusedHalfWayEndsAfterItsFirstPart) {
  on_driver(mock_13_0, [] {
    Session s;
    mock()->failure = {"cuLaunchKernel", 2, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES};
    cl_event split = s.launch(s.queue, "spin", s.buffer(4), 0, {}, {1, 65536});
    EXPECT_LT(wait_for(split), 0);
    EXPECT_EQ(runs("spin"), 1);
    EXPECT_EQ(calls("cuStreamSynchronize"), 1);  // The mock would also have got on when it was next polled.
  });
}

TEST(Memory, WhatBuffersHaveReleasedServesCodeAndStacks) {
  on_driver(mock_13_0, [] {
    mock()->habits["poke"] = Habit::needs_stack;
    Session s;
    cl_mem memory = s.buffer(4);
    std::vector<cl_mem> hoard;
    const auto take_all = [&] {
      while (true) hoard.push_back(s.buffer(std::size_t{1} << 20));
    };
    const auto release_some = [&] {
      for (int count = 0; count < 20; ++count, hoard.pop_back()) s.release(hoard.back());
    };

    EXPECT_EQ(code_of(take_all), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT_EQ(code_of([&] { s.build(); }), CL_BUILD_PROGRAM_FAILURE);
    release_some();
    EXPECT_EQ(code_of([&] { s.build(); }), CL_SUCCESS);

    EXPECT_EQ(code_of(take_all), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    cl_event starved = s.launch(s.ordered, "poke", memory, 0);
    EXPECT_LT(wait_for(starved), 0);
    EXPECT_EQ(status_of(starved), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    release_some();
    EXPECT_EQ(wait_for(s.launch(s.ordered, "poke", memory, 0)), CL_SUCCESS);
  });
}

}  // namespace
}  // namespace driver_test
