#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <vector>

#include "backend/backend.hpp"
#include "clq/base/time.hpp"

namespace schedule_test {

using namespace clq;
using backend::Address;
using Word = std::uint32_t;

/// A moment in the one order of all that happens, on the host or on the device. Times can be equal, and ticks cannot.
using Tick = std::uint64_t;

/// Every simulated kernel mixes two arrays of words into a third, a word for each work-item, and prints its `id`.
struct Arguments {
  Address to = 0;
  Address a = 0;
  Address b = 0;
  Duration length{};
  Word scalar = 0;
  Word id = 0;  ///< Of the launch. Never 0, so that a node which was not patched gives itself away.
};

/// Kernels differ in their flavour, so that launching the wrong one changes the result.
struct Function : backend::Function {
  Word flavour = 0;
};

constexpr Word mixed(Word a, Word b, Word scalar, Word flavour) { return (a * 31 + b) * 17 + scalar * 7 + flavour; }

/// What the device saw of one launch.
struct Run {
  int submissions = 0;
  bool in_graph = false;
  Tick started = 0;
  Tick ended = 0;
};

/// A device on a virtual clock, for one thread. It delays its work by chance, and respects only stream order, waits
/// and the edges of graphs. It fails the test when it is used in a way that a GPU would not stand.
class Simulator : public backend::Device {
 public:
  struct Options {
    unsigned seed = 1;
    bool is_host = false;
    bool stalls = false;  ///< Now and then a step is late by milliseconds, rather than microseconds.
  };

  enum class Call { copy, make_graph, update_graph, launch_graph, allocate_pinned };

  struct Counts {
    std::size_t stream_calls = 0;
    std::size_t copies = 0;          ///< Submitted, alone or in a graph.
    std::size_t deepest_stream = 0;  ///< The most steps that were ever pending on one stream.
    std::size_t most_running = 0;    ///< Kernels and copies at one time.
    std::size_t graphs_built = 0;
    std::size_t live_nodes = 0;
    std::size_t device_bytes = 0;
    std::size_t pinned_bytes = 0;
    std::size_t most_pinned_bytes = 0;
  };

  explicit Simulator(const Options& options);

  Time now() const { return now_; }
  Tick tick() { return ++tick_; }
  /// Moves the clock on, and does the work that falls due.
  void pass(Duration time);
  const Run& run(Word id) { return runs_[id]; }
  const Counts& counts() const { return counts_; }

  /// From now on nothing runs, and every call throws.
  void fault() { faulted_ = true; }
  bool faulted() const { return faulted_; }

  std::size_t calls_to_fault = 0;  ///< Unless it is 0, the call that counts it down to 0 meets a fault.
  std::set<Call> refused_calls;
  std::set<Word> refused_launches;  ///< By id, on a stream and in a graph alike.

  const backend::DeviceInfo& info() const override { return info_; }
  void start() override {}
  std::unique_ptr<backend::Stream> make_stream() override;
  std::unique_ptr<backend::Fence> make_fence(bool timed) override;
  std::unique_ptr<backend::Graph> make_graph(std::span<const backend::Node> nodes) override;
  std::unique_ptr<backend::Module> load(const std::string& code) override;
  /// Reuses the address of freed memory of the same size, as a pool does.
  std::unique_ptr<backend::Allocation> allocate(std::size_t bytes) override;
  std::unique_ptr<backend::Allocation> allocate_pinned(std::size_t bytes) override;
  bool reaches(Address begin, Address end) override;

 private:
  class Allocation;
  class Fence;
  class Graph;
  class Stream;

  /// Work that owns what its spans pointed to.
  struct Kept {
    backend::Work work;
    Arguments arguments;
    std::vector<std::byte> pattern;
  };

  /// Anything that takes its turn on the device: work, a record, a wait, or either end of a graph.
  struct Step {
    Kept kept;
    std::size_t* depth = nullptr;  // Of the stream that it counts against.
    std::vector<Step*> next;
    std::size_t waits = 0;
    bool started = false;
    bool over = false;
    Time ended;
    std::vector<Word> results;  // A kernel reads at its start and writes at its end, the worst case for a race.
  };

  void check_alive();
  void check_call(Call call);
  void check_work(const backend::Work& work);
  static Kept keep(const backend::Work& work);
  std::byte* access(Address begin, std::size_t bytes);

  Step* add(const Kept& kept, const std::vector<Step*>& after, bool in_graph);
  void make_ready(Step& step);
  void begin(Step& step);
  void end(Step& step);
  void write_results(const Step& step);

  const Options options_;
  backend::DeviceInfo info_;
  std::mt19937 random_;
  Time now_ = Time{} + 1h;
  Tick tick_ = 0;
  bool faulted_ = false;
  std::size_t running_ = 0;
  Counts counts_;
  std::map<Word, Run> runs_;
  std::deque<Step> steps_;
  std::deque<std::size_t> depths_;
  std::multimap<Time, Step*> agenda_;  // Starts and ends.

  std::vector<std::unique_ptr<std::byte[]>> blocks_;
  std::map<Address, Address> live_;  // From begin to end.
  std::multimap<std::size_t, Address> freed_;
};

}  // namespace schedule_test
