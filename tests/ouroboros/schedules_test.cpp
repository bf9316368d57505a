// Random programs on small heaps, under seeded schedules in which any warp may stall at any atomic
// while the others go round the queue. So walkers meet unwritten entries, stale entries
// and segments that have been reused under them.
#include <algorithm>

#include "tests/ouroboros/subject.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/random.hpp"

namespace gpumalloc::test {
namespace {

using conformance::Operation;

constexpr const char* seeds_variable = "OUROBOROS_SEEDS";

class OuroborosSchedules : public VariantTest {
 protected:
  conformance::Probe& begin(std::uint64_t seed, std::size_t heap_bytes) {
    random.seed(seed);
    auto& probe = open(heap_bytes, seed, random.one_of({0x00U, 0x01U, 0xa5U, 0xffU}));
    shape = {{random.one_of({2U, 4U, 8U})},
             {random.one_of({1U, 5U, 16U}), random.one_of({1U, 3U})}};
    device().set_schedule({.seed = seed,
                           .switch_one_in = random.one_of({1U, 3U}),
                           .split_one_in = random.one_of({2U, 16U}),
                           .stall_one_in = random.one_of({0U, 16U, 128U}),
                           .longest_stall = random.one_of({64U, 4096U})});
    return probe;
  }

  /// Frees most of what is live, among `count` requests from `classes` classes.
  void mix(conformance::Probe& probe, unsigned count, std::size_t smallest, unsigned classes) {
    std::vector<Operation> all(count);
    for (Operation& each : all) each = {Operation::Kind::malloc, smallest << random() % classes};
    for (const bench::Block& block : probe.live()) {
      if (random() % 8 != 0) all.push_back({Operation::Kind::free, 0, block.start});
    }
    std::ranges::shuffle(all, random);
    probe.perform(all, shape);
  }

  simt::Shape shape;
  Random random;
};
INSTANTIATE_TEST_SUITE_P(, OuroborosSchedules, VariantTest::all(), VariantTest::name);

TEST_P(OuroborosSchedules, RandomProgramsLoseNoPage) {
  for (std::uint64_t seed = 1; seed <= effort(seeds_variable, 24); ++seed) {
    SCOPED_TRACE(seed);
    auto& probe = begin(seed, mebibyte);
    const std::size_t smallest = random.one_of({1024U, 2048U, 4096U});
    const unsigned classes = random.one_of({1U, 2U});
    for (int launch = 0; launch < 6; ++launch)
      mix(probe, random.one_of({30U, 300U}), smallest, classes);
    expect_no_page_lost(smallest);
  }
}

TEST_P(OuroborosSchedules, StalledThreadsAreLappedAndLoseNoPage) {
  for (std::uint64_t seed = 1; seed <= effort(seeds_variable, 60); ++seed) {
    SCOPED_TRACE(seed);
    auto& probe = begin(seed, mebibyte);
    device().set_schedule({.seed = seed,
                           .switch_one_in = 1,
                           .stall_one_in = random.one_of({32U, 256U}),
                           .longest_stall = random.one_of({512U, 16384U})});
    Laps laps{.turns = 100,
              .blocks = random.one_of({1U, 2U, Laps::most_blocks}),
              .smallest = random.one_of({2048U, 4096U, 8192U})};
    laps.classes = laps.smallest == 8192 ? 1 : random.one_of({1U, 2U});
    // With as many chunks as the heap has, a queue's storage is at its tightest.
    if (random.one_of({0U, 1U}) == 1) {
      probe.exhaust(laps.smallest, {{1}, {32}});
      probe.free_all({{1}, {32}});
    }
    variant().run_laps(heap(), device(),
                       {{random.one_of({4U, 12U})}, {random.one_of({1U, 1U, 3U})}}, laps);
    EXPECT_GT(laps.served, 0U);
    EXPECT_EQ(laps.overwritten, 0U);
    expect_no_page_lost(laps.smallest);
  }
}

TEST_P(OuroborosSchedules, ChurnFromAColdHeapGetsNoNull) {
  for (std::uint64_t seed = 1; seed <= effort(seeds_variable, 6); ++seed) {
    SCOPED_TRACE(seed);
    auto& probe = begin(seed, 32 * mebibyte);
    EXPECT_EQ(probe.free_across_threads({random.one_of({4U, 64U}), 12, 8192}, shape), 0U);
  }
}

TEST_P(OuroborosSchedules, TicketsAndSegmentNumbersPassTheirWordsEnds) {
  constexpr unsigned size_class = ouroboros::class_count - 1;
  const std::uint64_t slots = std::max(variant().segment_slots, 8U);
  for (const ouroboros::Ticket edge : {std::uint64_t{1} << 32, slots << 37}) {
    auto& probe = begin(edge, mebibyte);
    variant().start_at(heap(), edge - slots);
    for (int launch = 0; launch < 200 && variant().front(heap(), size_class) < edge + 200;
         ++launch) {
      mix(probe, 100, ouroboros::page_bytes(size_class), 1);
    }
    EXPECT_GE(variant().front(heap(), size_class), edge + 200);
    expect_no_page_lost(ouroboros::page_bytes(size_class));
  }
}

}  // namespace
}  // namespace gpumalloc::test
