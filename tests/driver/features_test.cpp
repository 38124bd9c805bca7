// The optional features, on the mock.

#include <CL/cl_ext.h>

#include <array>
#include <numeric>

#include "process.hpp"
#include "workload.hpp"

namespace driver_test {
namespace {

TEST(Drivers, TwoGpusInOneContextHandOnBuffersAndImages) {
  on_driver(mock_13_0, [] {
    mock()->devices = 2;
    {
      Session s;
      cl_command_queue first = span_two_gpus(s);
      EXPECT_EQ(calls("cuCtxEnablePeerAccess"), 2);
      cl_mem memory = s.buffer(1 << 20);
      cl_event ones = s.fill(s.ordered, memory, 1, 0, 4);
      EXPECT_EQ(s.read(memory, 0, 4, {s.fill(first, memory, 2, 1, 2, {ones})}), (Words{1, 2, 2, 1}));

      const cl_image_format format{CL_RG, CL_SIGNED_INT16};
      const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE3D, 5, 4, 3};
      Words pixels(60);
      std::iota(pixels.begin(), pixels.end(), 0U);
      cl_mem volume = s.make(clReleaseMemObject, clCreateImage, s.context, CL_MEM_COPY_HOST_PTR, &format, &descriptor,
                             pixels.data());
      const std::size_t origin[] = {3, 1, 0}, region[] = {2, 2, 3};
      cl_event copied = s.enqueue({}, clEnqueueCopyImageToBuffer, s.ordered, volume, memory, origin, region, 0);
      EXPECT_EQ(s.read(memory, 0, 12, {copied}), (Words{8, 9, 13, 14, 28, 29, 33, 34, 48, 49, 53, 54}));
    }
    expect_all_given_back(2, true);
  });
}

TEST(Drivers, GpusThatAreNoPeersHandOnBuffersThroughTheHost) {
  on_driver(mock_13_0, [] {
    mock()->devices = 2;
    mock()->failure = {"cuCtxEnablePeerAccess", 1, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED};
    Session s;
    cl_command_queue first = span_two_gpus(s);
    cl_command_queue second = s.ordered;
    cl_mem memory = s.buffer(1 << 20);
    const auto copies_to_migrate = [&](cl_command_queue from, cl_command_queue to, cl_uint value) {
      ok(wait_for(s.fill(from, memory, value, 0, 1 << 18)));
      const long before = calls("cuMemcpyAsync");
      ok(wait_for(s.enqueue({}, clEnqueueMigrateMemObjects, to, 1, &memory, 0)));
      const long copies = calls("cuMemcpyAsync") - before;
      s.ordered = to;
      EXPECT_EQ(s.read(memory, 1000, 2), Words(2, value));
      return copies;
    };
    EXPECT_EQ(copies_to_migrate(first, second, 1), 1);
    EXPECT_EQ(copies_to_migrate(second, first, 2), 2);
  });
}

TEST(Drivers, AReadOnlyBufferIsCopiedToEachGpuOnce) {
  on_driver(mock_13_0, [] {
    mock()->devices = 2;
    Session s;
    cl_command_queue first = span_two_gpus(s);
    s.program = s.build();
    const auto copies_to_take_turns = [&](const char* kernel, cl_mem_flags flags) {
      cl_mem memory = s.buffer(1 << 20, flags);
      ok(wait_for(s.fill(first, memory, 1, 0, 1 << 18)));
      const long before = calls("cuMemcpyAsync");
      for (cl_command_queue one : {s.ordered, first, s.ordered, first}) ok(wait_for(s.launch(one, kernel, memory, 0)));
      return calls("cuMemcpyAsync") - before;
    };
    EXPECT_EQ(copies_to_take_turns("spin", CL_MEM_READ_ONLY), 1);
    EXPECT_EQ(copies_to_take_turns("poke", CL_MEM_READ_WRITE), 4);
  });
}

TEST(Drivers, EachGpuHasTheUuidAndBusAddressThatCudaGivesIt) {
  on_driver(mock_13_0, [] {
    mock()->devices = 2;
    cl_device_id second = devices(CL_DEVICE_TYPE_GPU).at(1);
    std::array<char, CL_UUID_SIZE_KHR> uuid{};
    ok(clGetDeviceInfo(second, CL_DEVICE_UUID_KHR, sizeof uuid, uuid.data(), nullptr));
    EXPECT_EQ(uuid, (decltype(uuid){'m', 1}));
    cl_device_pci_bus_info_khr bus{};
    ok(clGetDeviceInfo(second, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof bus, &bus, nullptr));
    EXPECT_EQ((Words{bus.pci_domain, bus.pci_bus, bus.pci_device, bus.pci_function}), (Words{1, 2, 3, 0}));
  });
}

TEST(Drivers, OnlyAHighPriorityQueueLaunchesOnAStreamOfHighPriority) {
  on_driver(mock_13_0, [] {
    Session s;
    const auto stream_priority = [&](cl_queue_properties hint) {
      const cl_queue_properties list[] = {CL_QUEUE_PRIORITY_KHR, hint, 0};
      cl_command_queue queue =
          s.make(clReleaseCommandQueue, clCreateCommandQueueWithProperties, s.context, s.device, list);
      ok(wait_for(s.launch(queue, "poke", s.buffer(4), 0)));
      const auto control = mock();
      return control->priorities.at(control->last_launch);
    };
    EXPECT_EQ(stream_priority(CL_QUEUE_PRIORITY_HIGH_KHR), -5);
    EXPECT_EQ(stream_priority(CL_QUEUE_PRIORITY_MED_KHR), 0);
    EXPECT_EQ(stream_priority(CL_QUEUE_PRIORITY_LOW_KHR), 0);
  });
}

TEST(Drivers, AnImageThatCannotBeMadeIsRefusedWithItsCause) {
  on_driver(
      mock_13_0,
      [] {
        Session s;
        const auto refuses = [&](const cl_image_format& format, const cl_image_desc& shape, cl_int code,
                                 const char* cause) {
          EXPECT_EQ(code_of([&] { s.make(clReleaseMemObject, clCreateImage, s.context, 0, &format, &shape, nullptr); }),
                    code);
          EXPECT_TRUE(contains(last_error(), cause)) << last_error();
        };
        const cl_image_format floats{CL_RGBA, CL_FLOAT};
        refuses({CL_RGB, CL_UNORM_SHORT_565}, {CL_MEM_OBJECT_IMAGE2D, 4, 4}, CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "order 0x10b4");
        refuses(floats, {CL_MEM_OBJECT_IMAGE2D, 4, 32769}, CL_INVALID_IMAGE_SIZE,
                "height 32769 is not between 1 and 32768");

        auto* const bytes = static_cast<char*>(clSVMAlloc(s.context, 0, 4096, 512));
        const auto over = [&](std::size_t origin, cl_image_desc shape) {
          shape.buffer =
              s.make(clReleaseMemObject, clCreateBuffer, s.context, CL_MEM_USE_HOST_PTR, 1024, bytes + origin);
          return shape;
        };
        refuses(floats, over(4, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 4}), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "4 bytes past a multiple of 16");
        refuses(floats, over(16, {CL_MEM_OBJECT_IMAGE2D, 32, 1}), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "16 bytes past a multiple of 512");
        clSVMFree(s.context, bytes);
      },
      "height 32769");
}

TEST(Drivers, RowsOverABufferAreFilledByOneLaunch) {
  on_driver(mock_13_0, [] {
    Session s;
    const cl_image_format format{CL_R, CL_UNSIGNED_INT32};
    cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, 32, 1000};
    descriptor.buffer = s.buffer(128'000);
    cl_mem image = s.make(clReleaseMemObject, clCreateImage, s.context, 0, &format, &descriptor, nullptr);
    const std::size_t origin[] = {1, 1, 0}, region[] = {2, 998, 1};
    const cl_uint4 colour{{9}};
    cl_event cleared = s.fill(s.queue, descriptor.buffer, 0, 0, 32'000);
    cl_event filled = s.enqueue({cleared}, clEnqueueFillImage, s.queue, image, &colour, origin, region);
    Words expected(32'000);
    for (std::size_t row = 1; row < 999; ++row) expected[32 * row + 1] = expected[32 * row + 2] = 9;
    EXPECT_TRUE(s.read(descriptor.buffer, 0, 32'000, {filled}) == expected);
    EXPECT_EQ(runs("clq_fill"), 2);
  });
}

TEST(Drivers, MemoryRunsOutAtOnceUnlessAReleasedImageMayMakeRoom) {
  on_driver(mock_13_0, [] {
    Session s;
    const cl_image_format format{CL_RGBA, CL_FLOAT};
    const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, 4096, 4096};
    cl_mem image = s.make(clReleaseMemObject, clCreateImage, s.context, 0, &format, &descriptor, nullptr);
    const std::size_t half = mock()->memory / 2;
    cl_mem kept = s.buffer(half);
    mock()->habits["spin"] = mock::Habit::spins;
    s.launch(s.queue, "spin", kept, 0);
    EXPECT_EQ(code_of([&] { s.buffer(half * 3 / 4); }), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    s.release(image);
    mock()->habits.clear();
    EXPECT_EQ(code_of([&] { s.buffer(half * 3 / 4); }), CL_SUCCESS);
  });
}

TEST(Drivers, SharedMemoryIsCopiedByItsMapsAndGivenBack) {
  on_driver(mock_13_0, [] {
    Session s;
    for (const std::size_t count : {std::size_t{100}, std::size_t{1} << 20}) {
      auto* const words = static_cast<cl_uint*>(clSVMAlloc(s.context, 0, 4 * count, 0));
      ASSERT_NE(words, nullptr);
      const cl_uint five = 5;
      ok(wait_for(s.enqueue({}, clEnqueueSVMMemFill, s.ordered, words, &five, 4, 4 * count)));
      EXPECT_EQ(words[count - 1], 0U) << "the host has pages of its own";
      s.enqueue({}, clEnqueueSVMMap, s.ordered, CL_TRUE, CL_MAP_WRITE, words, 4 * count);
      ++words[count - 1];
      s.enqueue({}, clEnqueueSVMUnmap, s.ordered, words);
      Words last(2);
      s.enqueue({}, clEnqueueSVMMemcpy, s.ordered, CL_TRUE, last.data(), words + count - 2, 8);
      EXPECT_EQ(last, (Words{5, 6}));
      clSVMFree(s.context, words);
    }
    EXPECT_TRUE(eventually([] { return live("range") == 0; }));
  });
}

TEST(Drivers, SharedMemoryThatIsFreedInUseMakesRoom) {
  on_driver(mock_13_0, [] {
    Session s;
    const std::size_t most = mock()->memory / 8 * 3;
    const cl_uint five = 5;
    for (int round = 0; round < 20; ++round) {
      void* const memory = clSVMAlloc(s.context, 0, most, 0);
      ASSERT_NE(memory, nullptr) << round << ": " << last_error();
      s.enqueue({}, clEnqueueSVMMemFill, s.queue, memory, &five, 4, 4096);
      clSVMFree(s.context, memory);
    }
  });
}

}  // namespace
}  // namespace driver_test
