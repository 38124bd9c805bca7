#pragma once

#include <gtest/gtest.h>

#include <numeric>

#include "process.hpp"
#include "session.hpp"

namespace driver_test {

/// The size of the one pinned buffer that `use_everything` makes, which nothing else has.
inline constexpr std::size_t mirror_bytes = 100'004;

/// Every route that a transfer takes, with fills, copies and a launch between them.
inline void move_data(Session& s) {
  constexpr std::size_t count = 80'000;
  static Words source(count);  // It outlasts the commands, even if a call throws.
  std::iota(source.begin(), source.end(), 0);
  cl_mem small = s.buffer(4096);
  cl_mem large = s.buffer(4 * count);
  cl_mem mirrored = s.buffer(mirror_bytes, CL_MEM_ALLOC_HOST_PTR);

  cl_event slotted = s.enqueue({}, clEnqueueWriteBuffer, s.queue, small, CL_FALSE, 0, 4096, &source[5000]);
  cl_event staged = s.enqueue({}, clEnqueueWriteBuffer, s.queue, large, CL_FALSE, 0, 4 * count, source.data());
  cl_event cleared = s.fill(s.queue, mirrored, 7, 0, mirror_bytes / 4);
  cl_event launched = s.launch(s.queue, "spin", small, 0, {slotted});
  cl_event copied = s.enqueue({launched, staged}, clEnqueueCopyBuffer, s.queue, small, large, 0, 400, 4096);
  Words expected = source;
  std::copy_n(&source[5000], 1024, &expected[100]);

  const std::size_t origin[] = {0, 0, 0};
  const std::size_t box[] = {8, 3, 2};
  cl_event boxed = s.enqueue({copied, cleared}, clEnqueueCopyBufferRect, s.queue, large, mirrored, origin, origin, box,
                             400, 4000, 16, 64);
  Words mirror(mirror_bytes / 4, 7);
  for (std::size_t slice = 0; slice < 2; ++slice) {
    for (std::size_t row = 0; row < 3; ++row) {
      std::copy_n(&expected[1000 * slice + 100 * row], 2, &mirror[16 * slice + 4 * row]);
    }
  }

  EXPECT_TRUE(s.read(large, 0, count, {copied}) == expected);
  cl_int status = CL_INVALID_VALUE;
  auto* const mapped = static_cast<cl_uint*>(
      clEnqueueMapBuffer(s.queue, mirrored, CL_TRUE, CL_MAP_READ, 0, mirror_bytes, 1, &boxed, nullptr, &status));
  ok(status);
  EXPECT_TRUE(std::equal(mirror.begin(), mirror.end(), mapped));
  ok(wait_for(s.enqueue({}, clEnqueueUnmapMemObject, s.queue, mirrored, mapped)));
}

inline void time_a_fill(Session& s) {
  cl_event timed = s.fill(s.new_queue(CL_QUEUE_PROFILING_ENABLE), s.buffer(64), 1, 0, 16);
  ok(wait_for(timed));
  cl_ulong start = 0;
  cl_ulong end = 0;
  ok(clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr));
  ok(clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr));
  EXPECT_LE(start, end);
}

/// Two fills and a launch side by side, then a copy of what they wrote. A wait list names one event twice.
inline cl_event enqueue_diamond(Session& s, cl_command_queue on, cl_mem memory, cl_uint value) {
  cl_event left = s.fill(on, memory, value, 0, 1);
  cl_event right = s.fill(on, memory, value + 1, 1, 1);
  cl_event both = s.enqueue({left, right, left, s.launch(on, "spin", memory, 0)}, clEnqueueMarkerWithWaitList, on);
  return s.enqueue({both}, clEnqueueCopyBuffer, on, memory, memory, 0, 8, 8);
}

/// A batch that recurs with other values, and so is replayed.
inline void repeat(Session& s, cl_mem memory, cl_uint round) {
  cl_event last = enqueue_diamond(s, s.queue, memory, round);
  ok(clFinish(s.queue));
  EXPECT_EQ(s.read(memory, 2, 2, {last}), (Words{round, round + 1}));
}

inline void run_a_graph(Session& s) {
  cl_mem memory = s.buffer(16);
  cl_graph_clq graph = s.record([&](cl_command_queue on) { enqueue_diamond(s, on, memory, 40); });
  EXPECT_EQ(s.read(memory, 2, 2, {s.enqueue({}, clEnqueueGraphCLQ, s.queue, graph)}), (Words{40, 41}));
}

/// A CUDA kernel `take` with an int and then `bytes` bytes as its parameters.
inline cl_cuda_kernel_clq cuda_kernel(Session& s, std::size_t bytes) {
  const std::string ptx =
      ".version 8.1\n.target sm_70\n.address_size 64\n"
      ".visible .entry take(.param .u32 number, .param .align 4 .b8 bytes[" +
      std::to_string(bytes) + "]) { ret; }";
  cl_cuda_module_clq module = s.make(clReleaseObjectCLQ, clCreateCudaModuleCLQ, s.device, ptx.data(), ptx.size());
  return s.make(clReleaseObjectCLQ, clCreateCudaKernelCLQ, module, "take");
}

inline void launch_cuda_code(Session& s, std::size_t bytes) {
  const std::string zeros(bytes, '\0');
  const cl_arg_clq arguments[] = {{CL_ARG_BYTES_CLQ, 4, zeros.data()}, {CL_ARG_BYTES_CLQ, bytes, zeros.data()}};
  const cl_launch_clq launch{
      .cuda_kernel = cuda_kernel(s, bytes), .work_dim = 1, .global_size = {1}, .arg_count = 2, .args = arguments};
  ok(wait_for(s.enqueue({}, clEnqueueLaunchCLQ, s.queue, &launch)));
}

/// A program that uses the CUDA back end in most ways, and checks every result. It throws if a call fails.
inline void use_everything(bool with_cuda_code = true, std::size_t gpu = 0) {
  Session s(gpu);
  move_data(s);
  time_a_fill(s);
  cl_mem memory = s.buffer(16);
  for (cl_uint round = 0; round < 6; ++round) repeat(s, memory, round);
  run_a_graph(s);
  if (with_cuda_code) launch_cuda_code(s, 8);
  ok(clFinish(s.queue));
}

/// Gives the session a context of both GPUs and `ordered` on the second, and returns a queue on the first.
inline cl_command_queue span_two_gpus(Session& s) {
  const std::vector<cl_device_id> both = devices(CL_DEVICE_TYPE_GPU);
  s.context = s.make(clReleaseContext, clCreateContext, nullptr, 2, both.data(), nullptr, nullptr);
  cl_command_queue first = s.new_queue(0);
  s.device = both[1];
  s.ordered = s.new_queue(0);
  return first;
}

/// Words go from a volume to an image over a buffer, and from a large image to the host. `first` and `s.ordered` take
/// turns, and may be on two GPUs.
inline void move_pixels(Session& s, cl_command_queue first) {
  constexpr std::size_t side = 288;
  static Words source(side * side);  // It outlasts the commands, even if a call throws.
  std::iota(source.begin(), source.end(), 0);
  const auto image = [&s](const cl_image_desc& shape, cl_uint* pixels = nullptr) {
    const cl_image_format format{CL_R, CL_FLOAT};
    const cl_mem_flags flags = pixels != nullptr ? CL_MEM_COPY_HOST_PTR : 0;
    return s.make(clReleaseMemObject, clCreateImage, s.context, flags, &format, &shape, pixels);
  };
  cl_image_desc over_buffer{CL_MEM_OBJECT_IMAGE2D, 32, 2};
  over_buffer.buffer = s.buffer(256);
  cl_mem rows = image(over_buffer);
  cl_mem volume = image({CL_MEM_OBJECT_IMAGE3D, 4, 3, 2}, source.data());
  cl_mem large = image({CL_MEM_OBJECT_IMAGE2D, side, side});

  const std::size_t origin[] = {0, 0, 0}, inside[] = {1, 1, 1}, part[] = {2, 2, 1}, whole[] = {side, side, 1};
  const cl_float4 black{};
  cl_event cleared = s.fill(first, over_buffer.buffer, 7, 0, 64);
  cl_event copied = s.enqueue({cleared}, clEnqueueCopyImage, s.ordered, volume, rows, inside, origin, part);
  cl_event filled = s.enqueue({copied}, clEnqueueFillImage, first, volume, &black, origin, part);
  cl_event written = s.enqueue({}, clEnqueueWriteImage, first, large, CL_FALSE, origin, whole, 0, 0, source.data());

  EXPECT_EQ(s.read(over_buffer.buffer, 31, 4, {filled}), (Words{7, 21, 22, 7}));
  Words pixels(source.size());
  s.enqueue({written}, clEnqueueReadImage, s.ordered, large, CL_TRUE, origin, whole, 0, 0, pixels.data());
  EXPECT_TRUE(pixels == source);
}

/// Shared virtual memory that has a block to itself, and some that shares one.
inline void share_memory(Session& s, cl_command_queue first) {
  constexpr std::size_t count = 150'000;
  cl_uint* const large = s.shared_words(count);
  cl_uint* const small = s.shared_words(2);
  const cl_uint five = 5;
  cl_event filled = s.enqueue({}, clEnqueueSVMMemFill, first, large, &five, 4, 4 * count);
  s.enqueue({filled}, clEnqueueSVMMap, s.ordered, CL_TRUE, CL_MAP_WRITE, large, 4 * count);
  ++large[count - 1];
  cl_event unmapped = s.enqueue({}, clEnqueueSVMUnmap, s.ordered, large);
  cl_event copied = s.enqueue({unmapped}, clEnqueueSVMMemcpy, first, CL_FALSE, small, large + count - 2, 8);
  Words last(2);
  s.enqueue({copied}, clEnqueueSVMMemcpy, s.ordered, CL_TRUE, last.data(), small, 8);
  EXPECT_EQ(last, (Words{5, 6}));
}

/// The same as `use_everything` for images and shared virtual memory, in a context of one GPU or two.
inline void use_optional_features(long gpus) {
  Session s;
  cl_command_queue first = gpus == 2 ? span_two_gpus(s) : s.queue;
  move_pixels(s, first);
  share_memory(s, first);
  ok(clFinish(first));
}

/// clq keeps its own kernels, its streams, and stocks of events, small blocks and chains. The kernel that fills images
/// is a module of its own. The mock sees to it that no graph outlives a module that it names.
inline void expect_all_given_back(long gpus = 1, bool had_images = false) {
  const auto is_clean = [=] {
    const auto driver = mock();
    auto& live = driver->live;
    return live["module"] <= (had_images ? 2 : 1) * gpus && live["graph"] == live["executable"] &&
           live["pool block"] + live["array"] + live["texture"] + live["surface"] + live["range"] == 0 &&
           !driver->pinned.contains(mirror_bytes);
  };
  EXPECT_TRUE(eventually(is_clean)) << testing::PrintToString(mock()->live);
  EXPECT_LE(live("pool"), gpus);
  EXPECT_LE(live("context"), gpus);
}

}  // namespace driver_test
