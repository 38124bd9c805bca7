// The parts of the tools that need no device, at sizes that would be slow on one.

#include "clq/inspect/checker.hpp"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

#include "clq/inspect/output.hpp"
#include "clq/inspect/stats.hpp"

namespace inspect_test {
namespace {

using namespace clq;
using namespace clq::inspect;
using Node = Ref<Checker::Node>;
using SitePairs = std::set<std::pair<std::size_t, std::size_t>>;

Touch bytes(Address begin, std::size_t size, bool writes) { return {nullptr, {begin}, {size}, writes}; }

/// One out-of-order queue.
struct Bench {
  explicit Bench(std::size_t room = Checker::default_room)
      : checker([this](const Conflict& one) { found.insert(std::minmax(site_of(one.earlier), site_of(one.later))); },
                room) {}

  std::size_t site_of(const Conflict::Side& side) const { return side.actor->site - sites.data(); }

  Node make(std::size_t site, Checker::Kind kind) {
    Node node = make_ref<Checker::Node>();
    node->kind = kind;
    node->actor = make_ref<Actor>();
    node->actor->number = ++count;
    node->actor->site = &sites.at(site);
    return node;
  }

  Node add(std::size_t site, std::vector<Touch> touches, const std::vector<Node>& after = {}, bool barrier = false) {
    Node node = make(site, Checker::Kind::command);
    node->touches = std::move(touches);
    checker.add(node, queue, {after, {}, after, barrier, barrier});
    return node;
  }

  std::array<CallSite, 64> sites{};
  SitePairs found;
  Checker checker;
  Checker::Queue queue;
  std::uint64_t count = 0;
};

TEST(Touches, SideBySideMeetOnlyIfTheyAreOnDifferentDevices) {
  const Touch left{nullptr, {0, 16, 64}, {8, 4}, true};
  Touch right{nullptr, {8, 16, 64}, {8, 4}, false};
  EXPECT_FALSE(overlap(left, right));
  right.copy = 4096;
  EXPECT_TRUE(overlap(left, right));
}

/// Writes a random program into a Bench, and works out its conflicts from a plain table of all paths.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed), width_(2 + below(120)), gated_(below(2) == 0) {
    while (vertices_.size() < size) act();
    while (!open_gates_.empty()) open_gate();
  }

  const SitePairs& found() const { return bench_.found; }

  SitePairs expected() {
    SitePairs pairs;
    for (std::size_t later = 0; later < size; ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        const Touch& one = vertices_[earlier].touch;
        const Touch& other = vertices_[later].touch;
        if (one.extent.width == 0 || other.extent.width == 0 || !(one.writes || other.writes)) continue;
        if (one.end() <= other.begin() || other.end() <= one.begin()) continue;
        if (lineage(later)[earlier] || lineage(earlier)[later]) continue;
        pairs.insert(std::minmax(vertices_[earlier].site, vertices_[later].site));
      }
    }
    return pairs;
  }

 private:
  static constexpr std::size_t size = 300;
  using Set = std::bitset<size>;

  struct Vertex {
    Node node;
    std::size_t site = 0;
    Touch touch;
    std::vector<std::size_t> after;
    Set lineage;
  };

  std::size_t below(std::size_t limit) { return random_() % limit; }

  const Set& lineage(std::size_t index) {
    Vertex& vertex = vertices_[index];
    if (vertex.lineage.none()) {
      for (const std::size_t earlier : vertex.after) vertex.lineage |= lineage(earlier);
      vertex.lineage.set(index);
    }
    return vertex.lineage;
  }

  void act() {
    const std::size_t index = vertices_.size();
    if (gated_ && below(30) == 0) {
      open_gates_.push_back(index);
      vertices_.push_back({bench_.make(0, Checker::Kind::gate)});
    } else if (!open_gates_.empty() && below(20) == 0) {
      open_gate();
    } else if (index != 0 && below(width_) == 0) {
      const std::size_t awaited = below(index);
      if (!vertices_[awaited].node->settled) return;  // The program would hang.
      bench_.checker.waited(vertices_[awaited].node);
      waited_.push_back(awaited);
    } else {
      enqueue(index != 0 && below(width_) == 0);
    }
  }

  void enqueue(bool barrier) {
    const std::size_t index = vertices_.size();
    Vertex vertex{.site = below(sites_), .after = waited_};
    // A site often makes the same touch again, as in a loop.
    const std::size_t place = below(2) == 0 ? vertex.site * 4 : below(256);
    if (!barrier) vertex.touch = bytes(place, place % 7 == 0 ? 40 : 3, below(3) == 0);
    std::vector<Node> wait_list;
    for (std::size_t edges = index != 0 && !barrier ? below(4) : 0; edges != 0; --edges) {
      vertex.after.push_back(index - 1 - below(std::min(index, width_)));
      wait_list.push_back(vertices_[vertex.after.back()].node);
    }
    vertex.after.insert(vertex.after.end(), barrier ? commands_.begin() : barriers_.begin(),
                        barrier ? commands_.end() : barriers_.end());
    vertex.node =
        bench_.add(vertex.site, barrier ? std::vector<Touch>() : std::vector{vertex.touch}, wait_list, barrier);
    vertices_.push_back(vertex);
    commands_.push_back(index);
    if (barrier) barriers_ = {index};
  }

  void open_gate() {
    std::swap(open_gates_[below(open_gates_.size())], open_gates_.back());
    Vertex& gate = vertices_[open_gates_.back()];
    open_gates_.pop_back();
    gate.after = waited_;
    bench_.checker.open(gate.node, false);
  }

  std::mt19937 random_;
  const std::size_t width_;
  const bool gated_;
  const std::size_t sites_ = 8 + below(56);
  Bench bench_;
  std::vector<Vertex> vertices_;
  std::vector<std::size_t> waited_, open_gates_, commands_, barriers_;
};

TEST(Checker, FindsExactlyThePairsOfCallSitesThatATableOfAllPathsDoes) {
  std::size_t pairs = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    RandomProgram program(seed);
    ASSERT_EQ(program.found(), program.expected()) << "seed " << seed;
    pairs += program.found().size();
  }
  EXPECT_GT(pairs, 1000);
}

TEST(Checker, RemembersLittleOfEndlessChainsThatNobodyWaitsFor) {
  Bench bench;
  std::vector<Node> tails(40, bench.add(0, {bytes(0, 8, true)}));
  for (std::size_t step = 0; step < 40'000; ++step) {
    Node& tail = tails[step % tails.size()];
    tail = bench.add(1, {bytes(0, 8, false), bytes(8 + step % tails.size(), 1, true)}, {tail});
  }
  EXPECT_LT(bench.checker.remembered(), 200);
  EXPECT_LE(bench.queue.sinks.size(), 1024);
  EXPECT_EQ(bench.found, SitePairs{});
  bench.add(2, {bytes(0, 8, true)}, {tails.begin() + 1, tails.end()});
  EXPECT_EQ(bench.found, (SitePairs{{1, 2}}));
}

TEST(Checker, FindsOneConflictAmongWideLayers) {
  constexpr std::size_t width = 10'000;
  Bench bench;
  for (std::size_t layer = 0; layer < 3; ++layer) {
    bench.add(0, {bytes(0, 8, true)}, {}, true);
    for (std::size_t item = 1; item <= width; ++item) bench.add(1, {bytes(0, 8, false), bytes(8 * item, 8, true)});
  }
  EXPECT_EQ(bench.found, SitePairs{});
  bench.add(2, {bytes(9876, 1, false)});
  EXPECT_EQ(bench.found, (SitePairs{{1, 2}}));
  EXPECT_EQ(bench.checker.forgotten(), 0);
}

TEST(Checker, FollowsALongLoopOverABufferOfManyParts) {
  constexpr std::size_t parts = 10'000;
  Bench bench;
  for (std::size_t part = 0; part < parts; ++part) bench.add(0, {bytes(part, 1, true)});
  Node tail = bench.add(0, {}, {}, true);
  for (std::size_t step = 0; step < 15'000; ++step) {
    if (step == 10'000) bench.add(3, {bytes(5, 1, false)});
    tail = bench.add(1 + step % 2, {bytes(0, parts, step % 2 == 0)}, {tail});
  }
  EXPECT_EQ(bench.found, (SitePairs{{1, 3}}));
}

TEST(Checker, ForgetsTheOldestWhenItIsFullAndSaysSo) {
  Bench bench(1000);
  for (std::size_t item = 0; item < 10'000; ++item) {
    bench.add(0, {bytes(item, 1, true)});
    ASSERT_LE(bench.checker.remembered(), 1000);
  }
  EXPECT_EQ(bench.checker.forgotten() + bench.checker.remembered(), 10'000);
  bench.add(1, {bytes(0, 1, false)});
  bench.add(2, {bytes(9999, 1, false)});
  EXPECT_EQ(bench.found, (SitePairs{{0, 2}}));
}

TEST(Checker, LetsALongChainGoFromAUserEventWithoutRecursion) {
  Bench bench;
  const Node gate = bench.make(0, Checker::Kind::gate);
  Node tail = gate;
  for (int link = 0; link < 100'000; ++link) tail = bench.add(1, {bytes(0, 1, true)}, {tail});
  EXPECT_EQ(bench.checker.gates_holding({&tail, 1}).size(), 1);
  EXPECT_EQ(bench.checker.unchecked(), 100'000);
  bench.checker.open(gate, false);
  EXPECT_EQ(bench.checker.unchecked(), 0);
  EXPECT_EQ(bench.found, SitePairs{});
}

TEST(Checker, TellsOfOneConflictForEachCallSiteThatACommandMeets) {
  std::vector<std::uint64_t> partners;
  Checker checker([&](const Conflict& one) { partners.push_back(one.earlier.actor->number); });
  Bench bench;
  const auto add = [&](std::size_t site, const Touch& touch) {
    const Node node = bench.make(site, Checker::Kind::command);
    node->touches = {touch};
    checker.add(node, bench.queue, {});
  };
  for (std::size_t part = 0; part < 100; ++part) add(part % 2, bytes(part * 37 % 100, 1, false));
  add(2, bytes(0, 100, true));
  EXPECT_EQ(partners, (std::vector<std::uint64_t>{100, 99}));
}

TEST(Checker, FindsTheOneRoundOfARacingLoopThatLacksAnotherEdge) {
  constexpr std::size_t parts = 10'000;
  Bench bench;
  const Node first = bench.add(0, {bytes(0, parts, true)});
  for (std::size_t part = 0; part < parts; ++part) {
    bench.add(2, {bytes(part, 1, false)}, {bench.add(1, {bytes(0, parts, true)}, {first})});
  }
  EXPECT_EQ(bench.found, (SitePairs{{1, 1}, {1, 2}}));
  bench.add(1, {bytes(0, parts, true)});
  EXPECT_EQ(bench.found, (SitePairs{{0, 1}, {1, 1}, {1, 2}}));
}

TEST(Checker, KeepsAllThatSeveralChainsOfMarkersHaveGathered) {
  Bench bench;
  std::vector<Node> markers(3, bench.add(0, {}));
  for (std::size_t part = 0; part < 900; ++part) {
    Node& marker = markers[part % markers.size()];
    marker = bench.add(0, {}, {marker, bench.add(1, {bytes(part, 1, true)})});
  }
  bench.add(2, {bytes(0, 900, false)}, markers);
  bench.add(3, {bytes(0, 900, false)}, {markers[0], markers[1]});
  EXPECT_EQ(bench.found, (SitePairs{{1, 3}}));
}

TEST(Overlap, BeginsAtTheFirstByteThatBothBoxesHold) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto up_to = [&random](std::size_t most) -> std::size_t { return 1 + random() % most; };
  const auto box = [&] {
    const std::size_t pitch = 4 * up_to(3);
    const std::size_t height = 2 * up_to(2);
    return Touch{nullptr, {up_to(60), pitch, pitch * height}, {up_to(up_to(pitch)), up_to(height), up_to(3)}};
  };
  const auto bytes_of = [](const Touch& touch) {
    std::bitset<256> held;
    const auto& [width, rows, slices] = touch.extent;
    for (std::size_t at = 0; at < touch.extent.bytes(); ++at)
      held.set(touch.place.at(at / width % rows, at / width / rows) + at % width);
    return held;
  };
  for (int round = 0; round < 20'000; ++round) {
    const Touch one = box();
    const Touch other = box();
    const std::bitset<256> both = bytes_of(one) & bytes_of(other);
    const std::optional<Bytes> found = overlap(one, other);
    ASSERT_EQ(found.has_value(), both.any()) << "round " << round;
    if (!found) continue;
    ASSERT_TRUE(both[found->begin] && both[found->end - 1]) << "round " << round;
    ASSERT_TRUE((both << (both.size() - found->begin)).none()) << "round " << round;
  }
}

TEST(Overlap, DoesNotWalkTheRowsOfBoxesOfOnePitch) {
  constexpr std::size_t rows = std::size_t{1} << 50;  // A walk would never end.
  const auto column = [](Address at) { return Touch{nullptr, {at, 16, 16 * rows}, {4, rows, 1}}; };
  EXPECT_FALSE(overlap(column(0), column(4)));
  EXPECT_FALSE(overlap(column(0), bytes(8 * rows + 4, 12, true)));
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it throws, which fails the test
  EXPECT_EQ(overlap(column(0), column(8 * rows + 2)).value().begin, 8 * rows + 2);
}

TEST(BusyTime, CountsOverlappingSpansOnceAlsoAfterItHasForgottenThem) {
  const auto at = [](int microseconds) { return Time{} + 1s + std::chrono::microseconds(microseconds); };
  BusyTime busy(8);
  for (int start = 0; start < 1000; start += 10) {
    busy.add(at(start + 2), at(start + 5));
    busy.add(at(start), at(start + 3));
  }
  EXPECT_EQ(busy.total(), 500us);
  busy.add(at(-100), at(1100));
  EXPECT_EQ(busy.total(), 1200us);
}

TEST(Printable, KeepsTextAndSpellsOutTheRest) {
  EXPECT_EQ(printable("a\"é\\ 漢"), "a\"é\\ 漢");
  EXPECT_EQ(printable(std::string("\0\n\x7f\xc2\x9b\xc0\xafz\xe6\xbc", 10)),
            R"(\x00\x0a\x7f\xc2\x9b\xc0\xafz\xe6\xbc)");
}

}  // namespace
}  // namespace inspect_test
