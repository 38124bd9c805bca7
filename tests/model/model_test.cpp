// Random programs on clq's first device. MODEL_COMMANDS says how many commands to run, and MODEL_SEED where to start.

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "judge.hpp"
#include "order.hpp"

namespace model {
namespace {

std::size_t variable(const char* name, std::size_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : otherwise;
}

TEST(Model, RandomProgramsMatchASequentialRun) {
  const Runner runner;
  Verdict all;
  auto seed = static_cast<unsigned>(variable("MODEL_SEED", 1));
  for (const std::size_t wanted = variable("MODEL_COMMANDS", 20'000); all.commands < wanted; ++seed) {
    const Program program = generate(seed);
    std::cout << "seed " << seed << '\r' << std::flush;  // In case it hangs or crashes.
    const Verdict verdict = judge(program, runner.run(program));
    ASSERT_EQ(verdict.breaches, std::vector<std::string>{});
    all.commands += verdict.commands;
    all.failed += verdict.failed;
    all.compared += verdict.compared;
    all.unknowable += verdict.unknowable;
  }
  std::cout << all.commands << " commands, of which " << all.failed << " were made to fail; " << all.compared
            << " ranges compared, and " << all.unknowable << " unknowable\n";
  EXPECT_GT(all.compared, all.unknowable);
}

TEST(Model, ProgramsHaveAConflictOnlyOnceAnEdgeIsDropped) {
  Program program = generate(1, {.steps = 300});
  EXPECT_TRUE(conflicts(program).empty());
  for (Step& step : program.steps) {
    if (step.kind == Kind::kernel) step.after.clear();
  }
  EXPECT_FALSE(conflicts(program).empty());
}

}  // namespace
}  // namespace model
