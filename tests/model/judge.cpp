#include "judge.hpp"

#include <algorithm>

#include "arithmetic.hpp"
#include "order.hpp"

namespace model {
namespace {

/// The sequential model. A cell whose contents are unknowable is empty.
class Judge {
 public:
  Judge(const Program& program, const Outcome& outcome, Faults faults)
      : program_(program), outcome_(outcome), order_(program), faults_(faults), may_fail_(program.steps.size()) {
    const auto failed = [](const Outcome::OfStep& step) { return step.status.value_or(0) < 0; };
    // With no error anywhere, the program must be able to trust every result.
    device_failed_ = faults != Faults::none && (outcome.errors != 0 || std::ranges::any_of(outcome.steps, failed));
    for (const Cell& cell : program.cells) {
      cells_.emplace_back(cell.home == Cell::Home::temporary_buffer ? 0 : cell.words);
      initialise(cells_.back(), cells_.size() - 1);
    }
    for (const Step& step : program.steps) {
      if (step.kind == Kind::fail) may_fail_[step.after[0]] = true;
    }
  }

  Verdict run() && {
    for (const std::string& what : outcome_.breaches) breach(what);
    for (Index index = 0; index < program_.steps.size(); ++index) {
      if (is_command(program_.steps[index].kind)) make(index);
    }
    for (Index cell = 0; cell < cells_.size(); ++cell) {
      if (program_.cells[cell].home == Cell::Home::temporary_buffer) continue;
      if (!device_failed_ || !outcome_.cells[cell].empty()) compare(cells_[cell], outcome_.cells[cell], "cell ", cell);
    }
    if (outcome_.errors != 0 && !device_failed_ && verdict_.failed == 0) breach("a call failed for no reason");
    return std::move(verdict_);
  }

 private:
  bool failed(Index index) const { return outcome_.steps[index].status.value_or(0) < 0; }

  void make(Index index) {
    const Step& step = program_.steps[index];
    const Outcome::OfStep& seen = outcome_.steps[index];
    const bool must_fail = std::ranges::any_of(step.after, [this](Index from) { return failed(from); });
    const auto is_suspect = [this](Index from) { return may_fail_[from]; };
    const bool may_fail = device_failed_ || std::ranges::any_of(order_.edges(index), is_suspect);
    const bool skipped = must_fail || failed(index);
    const bool complete = seen.status ? !skipped : !may_fail;
    may_fail_[index] = !complete;
    ++verdict_.commands;
    verdict_.failed += skipped ? 1 : 0;

    const std::string name = "step " + std::to_string(index);
    if (must_fail && seen.status == CL_COMPLETE) breach(name + " is complete after an event that failed");
    if (skipped && !may_fail) breach(name + " failed for no reason");
    if (seen.callbacks > 1) breach(name + " called back twice");
    const bool is_task = step.kind == Kind::native_kernel || step.kind == Kind::host_task || step.kind == Kind::edit;
    if (seen.runs > (must_fail || (skipped && !device_failed_) ? 0 : 1) || (is_task && complete && seen.runs == 0))
      breach(name + " ran " + std::to_string(seen.runs) + " times");

    if (complete && step.kind == Kind::probe) compare(cells_[step.sources[0]], seen.probed, "the read at step ", index);
    if (!step.target) return;
    // An edit shows at once on the host device, and elsewhere only with the unmap.
    const bool half_done = step.kind == Kind::unmap && outcome_.steps[index - 1].runs != 0;
    const bool was_spared = must_fail && (is_task || faults_ != Faults::lost_device);
    if (complete) {
      apply(step, *step.target);
    } else if (half_done || !(was_spared || (skipped && !device_failed_))) {
      cells_[*step.target].clear();
    }
  }

  void apply(const Step& step, Index cell) {
    Words& target = cells_[cell];
    if (step.kind == Kind::map || step.kind == Kind::unmap) return;
    if (step.kind == Kind::fill) return target.assign(program_.cells[cell].words, step.salt);
    const Words& first = step.sources.empty() ? target : cells_[step.sources.front()];
    const Words& second = step.sources.empty() ? target : cells_[step.sources.back()];
    if (step.kind == Kind::transfer) {
      target = first;
    } else if (first.empty() || second.empty()) {
      target.clear();
    } else if (step.kind == Kind::rectangle) {
      for (std::size_t row = 0; row < target.size(); row += row_words)
        std::copy_n(&first[row], row_words / 2, &target[row]);
    } else {
      mix(target, first.data(), second.data(), step.salt);
    }
  }

  void compare(const Words& expected, const Words& found, const char* what, Index index) {
    ++(expected.empty() ? verdict_.unknowable : verdict_.compared);
    if (!expected.empty() && expected != found) breach(what + std::to_string(index) + " differs from the model");
  }

  void breach(const std::string& what) {
    verdict_.breaches.push_back("seed " + std::to_string(program_.seed) + ": " + what);
  }

  const Program& program_;
  const Outcome& outcome_;
  const Order order_;
  const Faults faults_;
  bool device_failed_ = false;
  std::vector<bool> may_fail_;
  std::vector<Words> cells_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(const Program& program, const Outcome& outcome, Faults faults) {
  return Judge(program, outcome, faults).run();
}

}  // namespace model
