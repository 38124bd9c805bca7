#include <algorithm>
#include <array>
#include <random>

#include "order.hpp"
#include "program.hpp"

namespace model {
namespace {

using Home = Cell::Home;

constexpr std::size_t buffers_of_each_size = 3;
constexpr std::size_t cells_in_a_buffer = 4;
constexpr std::array optional_homes{Home::image, Home::image, Home::shared, Home::shared};

Program make_empty(unsigned seed, std::size_t threads, const Options& options) {
  Program program{.seed = seed, .threads = threads, .uses_images_and_svm = seed % 2 == 1};
  program.queues = {{}, {.in_order = true}, {.contended = true}, {.in_order = true}, {}, {.profiling = true}};
  for (const std::size_t words : options.cell_words) {
    for (std::size_t buffer = 0; buffer < buffers_of_each_size; ++buffer) {
      for (std::size_t place = 0; place < cells_in_a_buffer; ++place)
        program.cells.push_back({Home::buffer, words, program.buffer_words.size(), place * words});
      program.buffer_words.push_back(cells_in_a_buffer * words);
    }
    for (const Home home : {Home::host, Home::host, Home::pinned_host, Home::pinned_host})
      program.cells.push_back({home, words});
  }
  if (!program.uses_images_and_svm) return program;
  for (const std::size_t words : options.cell_words) {
    for (const Home home : optional_homes) program.cells.push_back({home, words});
  }
  return program;
}

/// Adds random steps, each with just the edges that it needs and now and then some more.
class Generator {
 public:
  Generator(unsigned seed, const Options& options)
      : options_(options),
        random_(seed),
        program_(make_empty(seed, 1 + below(options.most_threads), options)),
        order_(program_),
        users_(program_.cells.size()) {}

  Program run() && {
    while (program_.steps.size() < options_.steps) add_something();
    while (!closed_gates_.empty()) set_gate();
    choose_events();
    return std::move(program_);
  }

 private:
  // The standard's distributions differ between libraries, and a seed must mean the same everywhere.
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool chance(unsigned percent) { return below(100) < percent; }

  void add_something() {
    if (chance(10)) thread_ = below(program_.threads);
    if (chance(25)) queue_ = below(program_.queues.size());
    size_ = chance(80) ? 0 : (chance(80) ? 1 : 2);
    const std::size_t roll = below(1000);
    if (roll < 6) return add_repeats();
    if (roll < 36) return add_synchronisation();
    if (roll < 50) return add_gate();
    if (roll < 80 && !closed_gates_.empty()) return set_gate();
    if (roll < 110) return add_join();
    if (roll < 140) return add_temporary();
    if (roll < 220) return add_host_work();
    Step step = device_work();
    step.blocking = (step.kind == Kind::probe || touches_host(step)) && chance(8);
    add(std::move(step));
  }

  Index cell(bool on_host) {
    constexpr std::size_t in_buffers = buffers_of_each_size * cells_in_a_buffer;
    if (!on_host && program_.uses_images_and_svm && chance(40))
      return options_.cell_words.size() * (in_buffers + 4) + size_ * optional_homes.size() +
             below(optional_homes.size());
    return size_ * (in_buffers + 4) + (on_host ? in_buffers + below(4) : below(in_buffers));
  }

  bool is_image(Index one) const { return program_.cells[one].home == Home::image; }

  /// One that a kernel can take as a pointer.
  Index linear_cell() {
    Index one = cell(false);
    while (is_image(one)) one = cell(false);
    return one;
  }

  bool touches_host(const Step& step) const {
    const auto on_host = [this](Index one) { return program_.cells[one].home >= Home::host; };
    return (step.target && on_host(*step.target)) || std::ranges::any_of(step.sources, on_host);
  }

  Step device_work() {
    const std::size_t roll = below(100);
    if (roll < 60) {
      const Word delay = size_ == 0 && chance(30) ? Word{1} << below(chance(3) ? 16 : 11) : 0;
      return {.kind = Kind::kernel, .target = linear_cell(), .sources = {cell(false), linear_cell()}, .delay = delay};
    }
    if (roll < 63) return {.kind = Kind::fill, .target = cell(false)};
    if (roll < 75) return {.kind = Kind::probe, .sources = {cell(false)}};
    const std::size_t way = below(3);
    Step step{.kind = roll < 94 ? Kind::transfer : Kind::rectangle, .target = cell(way == 0)};
    do step.sources = {cell(way == 1)};
    while (step.sources[0] == step.target);
    // A copy between an image and a buffer has no pitch on the buffer's side.
    if (way == 2 && is_image(step.sources[0]) != is_image(step.target.value_or(0))) step.kind = Kind::transfer;
    return step;
  }

  void add_host_work() {
    const std::size_t roll = options_.hidden_accesses ? below(3) : 0;
    if (roll == 0) return void(add({.kind = Kind::native_kernel, .target = linear_cell()}));
    if (roll == 1) return void(add({.kind = Kind::host_task, .target = cell(true), .sources = {cell(true)}}));
    const Index mapped = cell(false);
    const Index map = add({.kind = Kind::map, .target = mapped, .blocking = chance(20)});
    const Index edit = add({.kind = Kind::edit, .target = mapped, .after = {map}});
    add({.kind = Kind::unmap, .target = mapped, .after = {edit}});
  }

  /// A buffer that the program releases while its commands are pending.
  void add_temporary() {
    const Index temporary = program_.cells.size();
    program_.cells.push_back({Home::temporary_buffer, options_.cell_words[size_]});
    users_.emplace_back();
    add({.kind = Kind::create, .target = temporary});
    const Index filled = add({.kind = Kind::transfer, .target = temporary, .sources = {cell(chance(50))}});
    add({.kind = Kind::kernel, .target = linear_cell(), .sources = {temporary, linear_cell()}, .after = {filled}});
    add({.kind = Kind::release, .target = temporary});
  }

  /// The same commands again and again, with new salts and now and then a change.
  void add_repeats() {
    while (!closed_gates_.empty()) set_gate();
    queue_ = below(2);
    size_ = chance(80) ? 0 : 1;
    std::vector<Step> body(3 + below(24));
    std::ranges::generate(body, [this] { return device_work(); });
    for (Step& step : body) {
      step.delay = std::min(step.delay, Word{1024});
      if (step.kind == Kind::rectangle) step.kind = Kind::transfer;
    }
    repeating_ = true;
    for (std::size_t round = 6 + below(8); round > 0; --round) {
      if (chance(5)) body[below(body.size())] = device_work();
      for (const Step& step : body) add(step);
      add({.kind = chance(75) ? Kind::finish : Kind::flush});
    }
    repeating_ = false;
  }

  void add_join() {
    Step step{.kind = chance(50) && !program_.queues[queue_].contended ? Kind::barrier : Kind::marker};
    if (program_.queues[queue_].contended || chance(50)) {
      if (commands_.empty()) return;
      step.after = {recent_command(), recent_command()};
    }
    add(std::move(step));
  }

  void add_gate() {
    closed_gates_.push_back(add({.kind = Kind::gate}));
    Step step = device_work();
    step.after = {closed_gates_.back()};
    add(std::move(step));
  }

  void set_gate() {
    std::swap(closed_gates_[below(closed_gates_.size())], closed_gates_.back());
    const bool fails = options_.failures && chance(15);
    add({.kind = fails ? Kind::fail : Kind::open, .after = {closed_gates_.back()}});
    closed_gates_.pop_back();
    if (!fails) return;
    // A few more commands meet the failure. Then every thread waits, so that it does not spread to all the rest.
    for (std::size_t more = below(6); more > 0; --more) add(device_work());
    while (!closed_gates_.empty()) set_gate();
    const std::vector<Index> pending(commands_.begin() + static_cast<std::ptrdiff_t>(settled_), commands_.end());
    settled_ = commands_.size();
    for (thread_ = 0; thread_ < program_.threads && !pending.empty(); ++thread_)
      add({.kind = Kind::wait, .after = pending});
    thread_ = 0;
  }

  void add_synchronisation() {
    if (commands_.empty()) return;
    Step step{.kind = std::array{Kind::wait, Kind::poll, Kind::flush, Kind::finish}[below(4)]};
    if (step.kind == Kind::finish && program_.queues[queue_].contended) return;
    if (step.kind == Kind::wait || step.kind == Kind::poll) step.after = {recent_command()};
    step.thread = thread_;
    step.queue = queue_;
    if (!is_held(order_.before(step))) add(std::move(step));
  }

  Index recent_command() { return commands_[commands_.size() - 1 - below(std::min<Index>(commands_.size(), 20))]; }

  bool is_held(const Order::Set& before) const {
    return std::ranges::any_of(closed_gates_, [&](Index gate) { return before[gate]; });
  }

  Index add(Step step) {
    const Index index = program_.steps.size();
    step.thread = thread_;
    step.queue = queue_;
    step.salt = static_cast<Word>(random_());
    if (is_command(step.kind)) {
      const bool is_join = step.kind == Kind::marker || step.kind == Kind::barrier;
      if (!is_join && !repeating_ && !commands_.empty() && chance(5)) step.after.push_back(recent_command());
      order_after_clashes(step);
      step.callback = !repeating_ && chance(10);
      commands_.push_back(index);
    }
    program_.steps.push_back(std::move(step));
    order_.update();
    return index;
  }

  void order_after_clashes(Step& step) {
    std::vector<Index> cells = step.sources;
    if (step.target) cells.push_back(*step.target);
    std::vector<Index> earlier;
    for (const Index one : cells) earlier.insert(earlier.end(), users_[one].begin(), users_[one].end());
    std::ranges::sort(earlier, std::greater{});
    Order::Set before = order_.before(step);
    for (const Index other : earlier) {
      if (before[other] || !clash(program_.steps[other], step)) continue;
      step.after.push_back(other);
      before = order_.before(step);
    }
    step.blocking = step.blocking && !is_held(before);
    if (step.target) users_[*step.target].clear();
    for (const Index one : cells) users_[one].push_back(program_.steps.size());
  }

  void choose_events() {
    std::vector<bool> named(program_.steps.size());
    for (const Step& step : program_.steps) {
      for (const Index from : step.after) named[from] = true;
    }
    for (const Index command : commands_) {
      if (!named[command]) program_.steps[command].event = static_cast<Step::Event>(below(3));
    }
  }

  const Options options_;
  std::mt19937 random_;
  Program program_;
  Order order_;
  std::vector<std::vector<Index>> users_;  // Of each cell, from the last that wrote it.
  std::vector<Index> commands_;
  std::size_t settled_ = 0;  // So many of them have been waited for by every thread.
  std::vector<Index> closed_gates_;
  Index thread_ = 0;
  Index queue_ = 0;
  std::size_t size_ = 0;
  bool repeating_ = false;
};

}  // namespace

Program generate(unsigned seed, const Options& options) { return Generator(seed, options).run(); }

}  // namespace model
