#include "simulator.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "backend/kernel_abi.hpp"

namespace schedule_test {
namespace {

using backend::Error;
using backend::pointer_to;

constexpr std::size_t alignment = 128;
constexpr std::size_t bytes_per_nanosecond = 20;
/// A query takes time, or a loop that spins on a fence would never end.
constexpr Duration query_time = 100ns;

const backend::Launch* kernel_of(const backend::Work& work) {
  const auto* launch = std::get_if<backend::Launch>(&work);
  return launch != nullptr && launch->function != nullptr ? launch : nullptr;
}

bool is_work(const backend::Work& work) { return !std::holds_alternative<std::monostate>(work); }

}  // namespace

class Simulator::Allocation : public backend::Allocation {
 public:
  Allocation(Simulator& device, std::size_t bytes, std::size_t& total) : device_(device), bytes_(bytes), total_(total) {
    if (const auto freed = device_.freed_.find(bytes); freed != device_.freed_.end()) {
      address = device_.freed_.extract(freed).mapped();
    } else {
      device_.blocks_.push_back(std::make_unique_for_overwrite<std::byte[]>(bytes + alignment));
      address = (backend::address_of(device_.blocks_.back().get()) / alignment + 1) * alignment;
    }
    device_.live_[address] = address + bytes;
    total_ += bytes;
  }

  ~Allocation() override {
    device_.live_.erase(address);
    device_.freed_.emplace(bytes_, address);
    total_ -= bytes_;
  }

 private:
  Simulator& device_;
  std::size_t bytes_;
  std::size_t& total_;
};

class Simulator::Fence : public backend::Fence {
 public:
  Fence(Simulator& device, bool timed) : device_(device), timed_(timed) {}

  bool reached() override {
    device_.check_alive();
    device_.pass(query_time);
    return step == nullptr || step->over;
  }

  Duration since(const backend::Fence& other) const override {
    const auto& earlier = static_cast<const Fence&>(other);
    if (has_time() && earlier.has_time()) return step->ended - earlier.step->ended;
    ADD_FAILURE() << "a time was asked of a fence that is not timed, or not reached";
    return {};
  }

  Step* step = nullptr;

 private:
  bool has_time() const { return timed_ && step != nullptr && step->over; }

  Simulator& device_;
  bool timed_;
};

class Simulator::Graph : public backend::Graph {
 public:
  Graph(Simulator& device, std::span<const backend::Node> nodes) : device_(device) {
    for (const backend::Node& node : nodes) {
      for (const std::uint32_t earlier : node.after) EXPECT_LT(earlier, work_.size());
      work_.push_back(keep(node.work));
      edges_.push_back(node.after);
    }
    ++device_.counts_.graphs_built;
    device_.counts_.live_nodes += work_.size();
  }

  ~Graph() override { device_.counts_.live_nodes -= work_.size(); }

  void update(std::size_t node, const backend::Work& work) override {
    device_.check_call(Call::update_graph);
    device_.check_work(work);
    const auto* copy = std::get_if<backend::Copy>(&work);
    EXPECT_TRUE(copy == nullptr || copy->extent.linear()) << "a graph's copies must be linear";
    work_.at(node) = keep(work);
  }

  /// Returns the steps that the launch consists of.
  std::vector<Step*> launch(Step* after) {
    Step* const head = device_.add({}, {after, last_launch}, true);
    std::vector<Step*> steps;
    for (std::size_t node = 0; node < work_.size(); ++node) {
      std::vector<Step*> before{head};
      for (const std::uint32_t earlier : edges_[node]) before.push_back(steps.at(earlier));
      steps.push_back(device_.add(work_[node], before, true));
    }
    steps.push_back(head);
    return steps;
  }

  Step* last_launch = nullptr;

 private:
  Simulator& device_;
  std::vector<Kept> work_;
  std::vector<std::vector<std::uint32_t>> edges_;
};

class Simulator::Stream : public backend::Stream {
 public:
  explicit Stream(Simulator& device) : device_(device), depth_(device.depths_.emplace_back()) {}

  void submit(const backend::Work& work) override {
    device_.check_work(work);
    push(keep(work), {});
  }

  /// Takes a random part of the run, short of anything that it refuses.
  std::size_t submit_brief(std::span<const backend::Work> run) override {
    submit(run.front());
    const std::size_t wanted = 1 + device_.random_() % run.size();
    for (std::size_t taken = 1; taken < wanted; ++taken) {
      try {
        submit(run[taken]);
      } catch (const Error&) {
        return taken;
      }
    }
    return wanted;
  }

  void launch(backend::Graph& launched) override {
    device_.check_call(Call::launch_graph);
    auto& graph = static_cast<Graph&>(launched);
    graph.last_launch = push({}, graph.launch(tail_));
  }

  void record(backend::Fence& fence) override { static_cast<Fence&>(fence).step = push({}, {}); }

  void wait(const backend::Fence& fence) override {
    Step* const recorded = static_cast<const Fence&>(fence).step;
    EXPECT_NE(recorded, nullptr) << "a stream waits for a fence that was never recorded";
    push({}, {recorded});
  }

  void drain() override {
    device_.check_alive();
    ADD_FAILURE() << "the engine waits for a stream of a device that works";
  }

  void* native() override { return static_cast<backend::Stream*>(this); }

 private:
  Step* push(const Kept& kept, std::vector<Step*> after) {
    device_.check_alive();
    after.push_back(tail_);
    tail_ = device_.add(kept, after, false);
    tail_->depth = &depth_;
    Counts& counts = device_.counts_;
    ++counts.stream_calls;
    counts.deepest_stream = std::max(counts.deepest_stream, ++depth_);
    return tail_;
  }

  Simulator& device_;
  std::size_t& depth_;
  Step* tail_ = nullptr;
};

Simulator::Simulator(const Options& options)
    : options_(options), info_{.name = "simulator", .is_host = options.is_host}, random_(options.seed) {}

std::unique_ptr<backend::Stream> Simulator::make_stream() { return std::make_unique<Stream>(*this); }

std::unique_ptr<backend::Fence> Simulator::make_fence(bool timed) {
  check_alive();
  return std::make_unique<Fence>(*this, timed);
}

std::unique_ptr<backend::Graph> Simulator::make_graph(std::span<const backend::Node> nodes) {
  check_call(Call::make_graph);
  return std::make_unique<Graph>(*this, nodes);
}

std::unique_ptr<backend::Module> Simulator::load(const std::string& /*code*/) {
  throw Error(Error::Kind::refused, "the simulator loads no code");
}

std::unique_ptr<backend::Allocation> Simulator::allocate(std::size_t bytes) {
  return std::make_unique<Allocation>(*this, bytes, counts_.device_bytes);
}

std::unique_ptr<backend::Allocation> Simulator::allocate_pinned(std::size_t bytes) {
  check_call(Call::allocate_pinned);
  counts_.most_pinned_bytes = std::max(counts_.most_pinned_bytes, counts_.pinned_bytes + bytes);
  return std::make_unique<Allocation>(*this, bytes, counts_.pinned_bytes);
}

bool Simulator::reaches(Address begin, Address end) {
  const auto above = live_.upper_bound(begin);
  return info_.is_host || (above != live_.begin() && end <= std::prev(above)->second);
}

void Simulator::check_alive() {
  if (calls_to_fault == 1) fault();
  if (calls_to_fault != 0) --calls_to_fault;
  if (faulted_) throw Error(Error::Kind::fault, "simulated fault");
}

void Simulator::check_call(Call call) {
  check_alive();
  if (!refused_calls.contains(call)) return;
  throw Error(call == Call::allocate_pinned ? Error::Kind::out_of_memory : Error::Kind::refused, "simulated refusal");
}

void Simulator::check_work(const backend::Work& work) {
  check_alive();
  if (std::holds_alternative<backend::Copy>(work)) check_call(Call::copy);
  if (kernel_of(work) != nullptr && refused_launches.contains(keep(work).arguments.id)) {
    throw Error(Error::Kind::refused, "simulated refusal");
  }
}

Simulator::Kept Simulator::keep(const backend::Work& work) {
  Kept kept{work};
  if (const auto* launch = kernel_of(work); launch != nullptr && launch->arguments.size() >= sizeof(Arguments)) {
    std::memcpy(&kept.arguments, launch->arguments.data(), sizeof(Arguments));
  } else if (const auto* fill = std::get_if<backend::Fill>(&work)) {
    kept.pattern.assign(fill->pattern.begin(), fill->pattern.end());
  }
  return kept;
}

std::byte* Simulator::access(Address begin, std::size_t bytes) {
  if (begin != 0 && reaches(begin, begin + bytes)) return pointer_to(begin);
  ADD_FAILURE() << "the device cannot reach " << bytes << " bytes at " << static_cast<void*>(pointer_to(begin));
  fault();
  throw Error(Error::Kind::fault, "illegal address");
}

Simulator::Step* Simulator::add(const Kept& kept, const std::vector<Step*>& after, bool in_graph) {
  Step& step = steps_.emplace_back(Step{kept});
  if (kernel_of(kept.work) != nullptr) {
    EXPECT_NE(kept.arguments.id, 0U) << "a kernel was launched without its arguments";
    ++runs_[kept.arguments.id].submissions;
    runs_[kept.arguments.id].in_graph = in_graph;
  } else if (const auto* copy = std::get_if<backend::Copy>(&kept.work); copy != nullptr && copy->extent.width != 0) {
    ++counts_.copies;
  }
  for (Step* before : after) {
    if (before == nullptr || before->over) continue;
    before->next.push_back(&step);
    ++step.waits;
  }
  if (step.waits == 0) make_ready(step);
  return &step;
}

void Simulator::make_ready(Step& step) {
  Duration most = is_work(step.kept.work) && random_() % 4 == 0 ? 20us : 1us;
  if (options_.stalls && random_() % 64 == 0) most = 3ms;
  agenda_.emplace(now_ + Duration(random_() % most.count()), &step);
}

void Simulator::pass(Duration time) {
  const Time until = now_ + time;
  while (!faulted_ && !agenda_.empty() && agenda_.begin()->first <= until) {
    const auto due = agenda_.extract(agenda_.begin());
    now_ = due.key();
    due.mapped()->started ? end(*due.mapped()) : begin(*due.mapped());
  }
  now_ = until;
}

void Simulator::begin(Step& step) {
  const auto& [work, arguments, pattern] = step.kept;
  Duration length{};
  if (const auto* launch = kernel_of(work)) {
    const std::size_t items = launch->range.items();
    const auto* a = reinterpret_cast<const Word*>(access(arguments.a, items * sizeof(Word)));
    const auto* b = reinterpret_cast<const Word*>(access(arguments.b, items * sizeof(Word)));
    const Word flavour = static_cast<const Function*>(launch->function)->flavour;
    for (std::size_t i = 0; i < items; ++i) step.results.push_back(mixed(a[i], b[i], arguments.scalar, flavour));
    runs_[arguments.id].started = tick();
    length = arguments.length;
  } else if (const auto* copy = std::get_if<backend::Copy>(&work)) {
    length = Duration(copy->extent.bytes() / bytes_per_nanosecond);
  }
  if (is_work(work)) counts_.most_running = std::max(counts_.most_running, ++running_);
  step.started = true;
  agenda_.emplace(now_ + length, &step);
}

void Simulator::end(Step& step) {
  write_results(step);
  if (kernel_of(step.kept.work) != nullptr) runs_[step.kept.arguments.id].ended = tick();
  if (is_work(step.kept.work)) --running_;
  if (step.depth != nullptr) --*step.depth;
  step.over = true;
  step.ended = now_;
  for (Step* next : step.next) {
    if (--next->waits == 0) make_ready(*next);
  }
}

void Simulator::write_results(const Step& step) {
  const auto& [work, arguments, pattern] = step.kept;
  if (const auto* launch = kernel_of(work)) {
    const std::size_t bytes = step.results.size() * sizeof(Word);
    std::memcpy(access(arguments.to, bytes), step.results.data(), bytes);
    if (launch->printf_buffer == 0) return;
    auto* header =
        reinterpret_cast<clq::abi::PrintfHeader*>(access(launch->printf_buffer, sizeof(clq::abi::PrintfHeader)));
    std::memcpy(access(backend::address_of(header + 1) + header->used, sizeof(Word)), &arguments.id, sizeof(Word));
    header->used += sizeof(Word);
  } else if (const auto* copy = std::get_if<backend::Copy>(&work)) {
    const auto [width, rows, slices] = copy->extent;
    for (std::size_t row = 0; width != 0 && row < rows * slices; ++row) {
      std::memcpy(access(copy->to.at(row % rows, row / rows), width),
                  access(copy->from.at(row % rows, row / rows), width), width);
    }
  } else if (const auto* fill = std::get_if<backend::Fill>(&work)) {
    for (std::size_t at = 0; at < fill->extent.width; at += pattern.size()) {
      std::memcpy(access(fill->to.address + at, pattern.size()), pattern.data(), pattern.size());
    }
  }
}

}  // namespace schedule_test
