// The check on the model test's random programs. CHECK_SEEDS says how many to try.

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <set>

#include "findings.hpp"
#include "model/order.hpp"
#include "model/runner.hpp"

namespace inspect_test {
namespace {

using model::Index;
using model::Kind;
using LabelPairs = std::set<std::pair<std::string, std::string>>;

unsigned seed_count() {
  const char* const text = std::getenv("CHECK_SEEDS");
  return text != nullptr ? std::stoul(text) : 1;
}

std::string label_of(const model::Program& program, const model::Step& step) {
  const auto on_host = [&program](Index cell) { return program.cells[cell].home >= model::Cell::Home::host; };
  if (step.kind == Kind::kernel) return std::string("kernel ") + kernel_of(program, step);
  if (is_painted(program, step)) return "kernel paint";
  if (step.kind == Kind::native_kernel) return "native kernel";
  if (step.kind == Kind::fill) return "fill";
  if (!step.target || on_host(*step.target)) return "read";
  return on_host(step.sources[0]) ? "write" : "copy";
}

/// The model's conflicts, but for a command that a gate holds until the host has waited for the other.
LabelPairs real_conflicts(const model::Program& program) {
  const model::Order order(program);
  const auto through_a_gate = [&](Index first, Index second) {
    for (Index index = 0; index < program.steps.size(); ++index) {
      const model::Step& step = program.steps[index];
      if (step.kind == Kind::open && order.precedes(first, index) && order.precedes(step.after[0], second)) return true;
    }
    return false;
  };
  LabelPairs pairs;
  for (const auto& [first, second] : model::conflicts(program)) {
    if (through_a_gate(first, second) || through_a_gate(second, first)) continue;
    pairs.emplace(label_of(program, program.steps[first]), label_of(program, program.steps[second]));
  }
  return pairs;
}

class ModelPrograms : public testing::Test {
 protected:
  LabelPairs check(const model::Program& program) {
    findings_.take();
    runner_.run(program);
    LabelPairs pairs;
    for (const auto& one : findings_.take()) pairs.emplace(one.earlier.actor->label, one.later.actor->label);
    return pairs;
  }

 private:
  Findings& findings_ = Findings::get();
  const model::Runner runner_;
};

TEST_F(ModelPrograms, HaveNoConflictWithThreadsFailuresAndMaps) {
  for (unsigned seed = 1; seed <= 5 * seed_count(); ++seed) {
    EXPECT_EQ(check(model::generate(seed)), LabelPairs{}) << "seed " << seed;
  }
}

TEST_F(ModelPrograms, HaveAConflictReportedExactlyWhenADroppedEdgeLeavesOne) {
  std::size_t harmful = 0;
  std::size_t harmless = 0;
  for (unsigned seed = 1; seed <= seed_count(); ++seed) {
    const model::Program whole =
        model::generate(seed, {.steps = 100, .most_threads = 1, .failures = false, .hidden_accesses = false});
    for (Index index = 0; index < whole.steps.size(); ++index) {
      const model::Step& step = whole.steps[index];
      // A marker or a barrier without a wait list waits for more, not for less.
      const bool keeps_one = step.kind == Kind::marker || step.kind == Kind::barrier;
      if (!model::is_command(step.kind) || (keeps_one && step.after.size() == 1)) continue;
      for (std::ptrdiff_t edge = 0; edge < std::ssize(step.after); ++edge) {
        model::Program program = whole;
        program.steps[index].after.erase(program.steps[index].after.begin() + edge);
        const LabelPairs expected = real_conflicts(program);
        const LabelPairs found = check(program);
        // One call site of the runner makes many commands, so not every pair has to be named.
        ASSERT_TRUE(found.empty() == expected.empty() && std::ranges::includes(expected, found))
            << "seed " << seed << ", step " << index << ", edge " << edge << ": found " << testing::PrintToString(found)
            << " of " << testing::PrintToString(expected);
        ++(expected.empty() ? harmless : harmful);
      }
    }
  }
  std::cout << harmful << " dropped edges left a conflict, and " << harmless << " did not\n";
  EXPECT_GT(harmful, 0);
  EXPECT_GT(harmless, 0);
}

}  // namespace
}  // namespace inspect_test
