// Failed commands and lost devices. The rig checks besides that no failed kernel has run.

#include <future>
#include <stdexcept>

#include "../rounds.hpp"
#include "cells.hpp"

namespace schedule_test {
namespace {

constexpr std::size_t large = std::size_t{8} << 20;

struct Failures : testing::Test, Rig {
  Cells cells{*this, 64};
};

testing::AssertionResult failed_saying(const Event* event, const std::string& text) {
  if (!event->failed()) return testing::AssertionFailure() << "event " << event->id << " has not failed";
  const std::string& message = event->failure()->message;
  return testing::AssertionResult(message.find(text) != std::string::npos) << "the message is: " << message;
}

TEST_F(Failures, AFailedGateEndsDependantsOfEveryKindWithoutRunningThem) {
  Event* const closed = gate();
  Word word = 7;
  const Ref<Memory> buffer = new_buffer(sizeof word);
  Events doomed{cells.doomed(queue, {closed})};
  doomed.push_back(read(queue, buffer, &word, doomed));
  doomed.push_back(marker(queue, {doomed.back()}));
  doomed.push_back(host_task(queue, [] { FAIL(); }, {doomed.back()}));
  doomed.push_back(cells.doomed(ordered, {doomed.back()}));
  Event* const other = cells.bump(queue, 1);
  fail(closed);
  settle();
  for (const Event* event : doomed) EXPECT_TRUE(failed_saying(event, "the gate failed"));
  EXPECT_TRUE(other->complete());
  EXPECT_EQ(word, 7U);
}

TEST_F(Failures, ARefusedLaunchFailsItsDependantsAndNothingElse) {
  Event* const start = gate();
  Event* const before = cells.bump(queue, 1, {start});
  Event* const refused = cells.refused(queue, {before});
  Event* const dependant = cells.doomed(queue, {cells.doomed(queue, {refused}), before});
  Event* const other = cells.bump(queue, 1, {cells.bump(queue, 1, {before})});
  open(start);
  settle();
  EXPECT_TRUE(failed_saying(refused, "kernel mix"));
  EXPECT_TRUE(failed_saying(dependant, "simulated refusal"));
  EXPECT_TRUE(other->complete());
  EXPECT_TRUE(cells.agree());
}

TEST_F(Failures, AThrowingHostTaskFailsItsDependants) {
  Event* const task = host_task(queue, [] { throw std::runtime_error("out of paper"); });
  Event* const dependant = cells.doomed(queue, {task});
  settle();
  EXPECT_TRUE(failed_saying(task, "out of paper"));
  EXPECT_TRUE(failed_saying(dependant, "out of paper"));
}

TEST_F(Failures, AFailedCommandWaitsForRunningPredecessorsAndNotForGates) {
  Event* const slow = cells.bump(queue, 1, {}, 1s);
  Event* const failing = gate();
  Event* const doomed = cells.doomed(queue, {slow, failing, gate()});
  fail(failing);
  run_for(500ms);
  EXPECT_FALSE(doomed->ended());
  settle();
  EXPECT_TRUE(doomed->failed());
  EXPECT_TRUE(slow->complete());
}

TEST_F(Failures, FollowQueueOrderUntilSeenAndWaitListsForEver) {
  Event* const refused = cells.refused(ordered);
  ASSERT_TRUE(finish(ordered));
  EXPECT_FALSE(wait(cells.doomed(ordered)));

  EXPECT_EQ(ordered.take_unseen_failure().get(), refused->failure());
  EXPECT_TRUE(wait(cells.chain(ordered, 4).back()));
  EXPECT_FALSE(wait(cells.doomed(queue, {refused})));
  EXPECT_TRUE(cells.agree());
}

TEST_F(Failures, AreReportedOnceHoweverManyCommandsTheyEnd) {
  cells.refused(ordered);
  for (int i = 0; i < 10; ++i) cells.doomed(ordered);
  settle();
  EXPECT_EQ(ordered.reports.size(), 1U);
  EXPECT_TRUE(ordered.take_unseen_failure());
  EXPECT_FALSE(ordered.take_unseen_failure());
}

TEST_F(Failures, FireCallbacksForEveryStatus) {
  Event* const closed = gate();
  Event* const doomed = cells.doomed(queue, {closed});
  std::vector<std::future<void>> calls;
  for (const Status status : {Status::submitted, Status::running, Status::complete}) {
    const auto called = std::make_shared<std::promise<void>>();
    calls.push_back(called->get_future());
    doomed->watch(status, [called] { called->set_value(); });
  }
  fail(closed);
  settle();
  for (const std::future<void>& call : calls) EXPECT_EQ(call.wait_for(60s), std::future_status::ready);
}

TEST_F(Failures, ASkippedHostTasksCapturesAreDestroyedByAWorkerBeforeItEnds) {
  workers.paused = true;
  auto captured = std::make_shared<int>();
  const std::weak_ptr<int> alive = captured;
  Event* const closed = gate();
  Event* const task = host_task(queue, [captured = std::move(captured)] {}, {closed});
  fail(closed);
  settle();
  EXPECT_FALSE(task->ended());
  EXPECT_FALSE(alive.expired());
  workers.paused = false;
  settle();
  EXPECT_TRUE(task->failed());
  EXPECT_TRUE(alive.expired());
}

TEST_F(Failures, RunDownAVeryLongChainWithoutRecursion) {
  Event* const closed = gate();
  Event* last = closed;
  for (int i = 0; i < 100'000; ++i) last = marker(queue, {last});
  fail(closed);
  settle();
  EXPECT_TRUE(last->failed());
}

TEST_F(Failures, ATransferFailsWithoutPinnedMemoryOrACopyAndTheNextOneWorks) {
  for (const Simulator::Call call : {Simulator::Call::allocate_pinned, Simulator::Call::copy}) {
    for (const std::size_t size : {std::size_t{4}, large}) {
      Rig rig;
      std::string text(size, 'a');
      const Ref<Memory> buffer = rig.new_buffer(size);
      rig.device.refused_calls = {call};
      const Events events{rig.write(rig.queue, buffer, text.data()), rig.read(rig.queue, buffer, text.data())};
      rig.settle();
      for (const Event* event : events) EXPECT_TRUE(failed_saying(event, "simulated refusal")) << size;
      EXPECT_EQ(text.find_first_not_of('a'), std::string::npos);

      rig.device.refused_calls = {};
      EXPECT_TRUE(rig.wait(rig.read(rig.queue, buffer, text.data()))) << size;
      EXPECT_EQ(text.find('a'), std::string::npos);
    }
  }
}

TEST(RandomFailures, EndExactlyTheDependantsOfWhatFailed) {
  constexpr Word count = 120;
  for (unsigned seed = 0; seed < rounds(16) && !HasFailure(); ++seed) {
    Rig rig({.device = {.seed = seed, .stalls = seed % 4 == 0}});
    Cells cells(rig, count);
    std::mt19937 chance(seed);
    for (int repeat = 0; repeat < 10; ++repeat) {
      std::mt19937 edges(seed);
      Events events{cells.bump(rig.queue, 0)};
      std::vector<bool> fails{false};
      for (Word node = 1; node < count; ++node) {
        const Word a = edges() % node;
        const Word b = edges() % node;
        const Events after{events[a], events[b]};
        const bool doomed = fails[a] || fails[b];
        fails.push_back(doomed || (repeat >= 4 && chance() % 60 == 0));
        events.push_back(doomed        ? cells.doomed(rig.queue, after)
                         : fails[node] ? cells.refused(rig.queue, after)
                                       : cells.mix(rig.queue, node, a, b, after));
      }
      ASSERT_TRUE(rig.finish(rig.queue)) << "seed " << seed;
      for (Word node = 0; node < count; ++node) ASSERT_EQ(events[node]->failed(), fails[node]) << "seed " << seed;
      ASSERT_TRUE(cells.agree()) << "seed " << seed;
    }
  }
}

TEST_F(Failures, AFaultFailsAllThatIsPendingOrYetToComeAndNamesTheKernelsInFlight) {
  Event* const done = cells.bump(queue, 0);
  ASSERT_TRUE(wait(done));
  cells.kernel = new_kernel("culprit");
  Events pending{cells.bump(queue, 1, {}, ages)};
  pending.push_back(cells.bump(queue, 1, pending));
  pending.push_back(host_task(queue, [] { FAIL(); }, pending));
  pending.push_back(cells.bump(ordered, 2, {gate()}));
  run_for(1ms);
  device.fault();
  settle();
  for (const Event* event : pending) EXPECT_TRUE(failed_saying(event, "culprit"));
  EXPECT_TRUE(done->complete());

  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_TRUE(queue.take_unseen_failure());
    Event* const later = cells.doomed(queue);
    settle();
    EXPECT_TRUE(failed_saying(later, "simulated fault"));
  }
  EXPECT_EQ(queue.reports.size() + ordered.reports.size(), 1U);
}

TEST(RandomFailures, AFaultAtAnyMomentEndsEveryCommand) {
  std::string source(large / 4, 'a');
  std::string target(large / 4, 'b');
  for (unsigned seed = 0; seed < rounds(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Rig rig({.device = {.seed = seed}});
    Cells cells(rig, 64);
    for (unsigned repeat = 0; repeat < seed % 2 * 5; ++repeat) {
      cells.graph(rig.queue, stencil(8), 64);
      ASSERT_TRUE(rig.finish(rig.queue));
    }
    Events events = cells.graph(rig.queue, stencil(8), 64);
    if (seed % 4 < 2) rig.flush(rig.queue);
    const Ref<Memory> buffer = rig.new_buffer(source.size());
    events.push_back(rig.write(rig.ordered, buffer, source.data()));
    events.push_back(cells.read(rig.ordered, 0, {events.front()}));
    events.push_back(rig.host_task(rig.ordered, [] {}));
    events.push_back(rig.read(rig.ordered, buffer, target.data()));
    const unsigned percent = seed * 100 / rounds(100);
    rig.run_for(percent * percent * 40ns);
    rig.device.fault();
    rig.settle();
    for (const Event* event : events) EXPECT_TRUE(event->ended()) << "event " << event->id;
  }
}

// The kernel's launch releases one member of a batch that another has made due.
TEST(RandomFailures, AFaultInAnyCallEndsEachCommandOfABatchOnce) {
  bool faulted = true;
  for (std::size_t call = 1; faulted && !HasFailure(); ++call) {
    SCOPED_TRACE(testing::Message() << "call " << call);
    Rig rig;
    Cells cells(rig, 8);
    Events events;
    for (int repeat = 10; repeat >= 0; --repeat) {
      if (repeat == 0) rig.device.calls_to_fault = call;
      Event* const outside = cells.bump(rig.ordered, 0);
      events = {outside, cells.bump(rig.queue, 1), cells.bump(rig.queue, 2), cells.read(rig.queue, 0, {outside})};
      rig.flush(rig.queue);
      rig.settle();
    }
    for (const Event* event : events) EXPECT_TRUE(event->ended()) << "event " << event->id;
    faulted = rig.device.faulted();
  }
}

}  // namespace
}  // namespace schedule_test
