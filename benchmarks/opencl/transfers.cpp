// Copies between host and device.

#include <algorithm>
#include <numeric>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "benchmarks/opencl/rig.hpp"

namespace bench {
namespace {

constexpr std::size_t kibibyte = 1 << 10;
constexpr std::size_t mebibyte = 1 << 20;

enum class Direction { write, read };
enum class Memory { ordinary, pinned };

/// Host memory from malloc, or pinned in the portable way: a mapped CL_MEM_ALLOC_HOST_PTR buffer.
class HostWords {
 public:
  HostWords(const Rig& rig, const Queue& queue, Memory memory, std::size_t count) : queue_(queue.get()) {
    if (memory == Memory::ordinary) {
      ordinary_.resize(count);
      words = ordinary_;
      return;
    }
    pinned_ = rig.buffer(count * sizeof(unsigned), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
    cl_int status = CL_SUCCESS;
    void* address = clEnqueueMapBuffer(queue_, pinned_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                       count * sizeof(unsigned), 0, nullptr, nullptr, &status);
    check(status, "clEnqueueMapBuffer");
    words = {static_cast<unsigned*>(address), count};
  }
  HostWords(const HostWords&) = delete;
  HostWords& operator=(const HostWords&) = delete;
  ~HostWords() {
    clFinish(queue_);
    if (pinned_) clEnqueueUnmapMemObject(queue_, pinned_.get(), words.data(), 0, nullptr, nullptr);
    clFinish(queue_);
  }

  std::span<unsigned> words;

 private:
  cl_command_queue queue_;
  std::vector<unsigned> ordinary_;
  Buffer pinned_;
};

void enqueue_chunk(const Queue& queue, const Kernel& add, cl_mem buffer, std::span<const unsigned> input,
                   std::span<unsigned> output) {
  const std::size_t items = input.size();
  cl_event written = nullptr;
  check(clEnqueueWriteBuffer(queue.get(), buffer, CL_FALSE, 0, input.size_bytes(), input.data(), 0, nullptr, &written),
        "clEnqueueWriteBuffer");
  const Event own_written(written);
  set_argument(add, 0, buffer);
  cl_event added = nullptr;
  check(clEnqueueNDRangeKernel(queue.get(), add.get(), 1, nullptr, &items, nullptr, 1, &written, &added),
        "clEnqueueNDRangeKernel");
  const Event own_added(added);
  check(clEnqueueReadBuffer(queue.get(), buffer, CL_FALSE, 0, output.size_bytes(), output.data(), 1, &added, nullptr),
        "clEnqueueReadBuffer");
}

/// 32 independent chunks of write, kernel and read. Also reports how long the enqueues held the caller.
double pipeline(Rig& rig, const std::string& name, Memory memory) {
  constexpr std::size_t chunks = 32;
  const std::size_t chunk = rig.size(16 * mebibyte, 64 * kibibyte) / sizeof(unsigned);
  const Queue queue = rig.queue(Order::out_of_order);
  const Kernel add = rig.kernel("add");
  const HostWords input(rig, queue, memory, chunks * chunk);
  const HostWords output(rig, queue, memory, chunks * chunk);
  std::iota(input.words.begin(), input.words.end(), 0U);
  std::vector<Buffer> buffers(chunks);
  for (Buffer& buffer : buffers) buffer = rig.buffer(chunk * sizeof(unsigned));

  unsigned amount = 0;
  std::vector<double> held;
  const double total = rig.sample(few, [&] {
    set_argument(add, 1, ++amount);
    const Stopwatch watch;
    for (std::size_t i = 0; i < chunks; ++i) {
      enqueue_chunk(queue, add, buffers[i].get(), input.words.subspan(i * chunk, chunk),
                    output.words.subspan(i * chunk, chunk));
    }
    held.push_back(watch.seconds());
    finish(queue);
    const double seconds = watch.seconds();
    unsigned wrong = 0;
    unsigned expected = amount;
    for (const unsigned word : output.words) wrong |= word ^ expected++;
    require(wrong == 0, "wrong result: the pipeline's output");
    return seconds;
  });
  held.erase(held.begin(), held.begin() + few.warm_up.times);
  report(name + ".caller_held", median(held), milliseconds);
  return total;
}

/// The blocking call alone. Each repetition changes the ends of the data, and the last is compared in full.
double blocking(Rig& rig, Direction direction, std::size_t bytes) {
  const Queue queue = rig.queue(Order::in_order);
  const Buffer buffer = rig.buffer(bytes);
  std::vector<unsigned> source(bytes / sizeof(unsigned));
  std::vector<unsigned> target(source.size());
  std::iota(source.begin(), source.end(), 1U);
  const auto write = [&] {
    check(clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, bytes, source.data(), 0, nullptr, nullptr),
          "clEnqueueWriteBuffer");
  };
  const auto read = [&] {
    check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, bytes, target.data(), 0, nullptr, nullptr),
          "clEnqueueReadBuffer");
  };

  if (direction == Direction::read) write();
  const double seconds = rig.sample({{1, 0.01}, {9, 0.04}}, [&] {
    finish(queue);
    std::vector<unsigned>& changed = direction == Direction::write ? source : target;
    ++changed.front();
    ++changed.back();
    return direction == Direction::write ? seconds_of(write) : seconds_of(read);
  });
  if (direction == Direction::write) read();
  require(source == target, "wrong result: what was read is not what was written");
  return seconds;
}

std::string size_name(std::size_t bytes) {
  if (bytes >= mebibyte) return std::to_string(bytes / mebibyte) + "MiB";
  if (bytes >= kibibyte) return std::to_string(bytes / kibibyte) + "KiB";
  return std::to_string(bytes) + "B";
}

}  // namespace

void add_transfers(Suite& suite, Rig& rig) {
  suite.add("pipeline.malloc", milliseconds, [&] { return pipeline(rig, "pipeline.malloc", Memory::ordinary); });
  suite.add("pipeline.pinned", milliseconds, [&] {
    const double seconds = pipeline(rig, "pipeline.pinned", Memory::pinned);
    // A driver may unpin the gigabyte in the background, which would slow the next row.
    std::this_thread::sleep_for(std::chrono::milliseconds(rig.size(1000, 0)));
    return seconds;
  });
  for (const Direction direction : {Direction::write, Direction::read}) {
    for (const std::size_t bytes : {std::size_t{4}, 4 * kibibyte, 64 * kibibyte, 256 * kibibyte, mebibyte, 4 * mebibyte,
                                    16 * mebibyte, 64 * mebibyte, 512 * mebibyte}) {
      if (rig.sample.quick && bytes > 4 * mebibyte) break;
      suite.add((direction == Direction::write ? "write." : "read.") + size_name(bytes), microseconds,
                [=, &rig] { return blocking(rig, direction, bytes); });
    }
  }
}

}  // namespace bench
