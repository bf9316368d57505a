// Races on tiny heaps, where pages fill, empty and change use all the time, under seeded schedules
// in which any warp may stall at any atomic.
#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "tests/scatter/subject.hpp"
#include "tests/support/random.hpp"

namespace gpumalloc::scatter {
namespace {

using conformance::Operation;

class Race {
 public:
  Race(simt::Device& device, std::uint64_t seed, std::uint32_t page_bytes, std::size_t heap_bytes)
      : random_(seed),
        subject_(device, heap_bytes, seed,
                 Geometry{page_bytes, random_.one_of({1U, 2U}), random_.one_of({1U, 64U})}),
        shape_{{random_.one_of({2U, 4U})}, {random_.one_of({1U, 3U, 32U, 40U})}} {
    device.set_schedule({.seed = seed,
                         .switch_one_in = random_.one_of({1U, 3U}),
                         .split_one_in = random_.one_of({2U, 16U}),
                         .stall_one_in = random_.one_of({0U, 8U, 64U}),
                         .longest_stall = random_.one_of({64U, 2048U})});
  }

  /// One launch that frees most live blocks among `count` requests.
  void mix(unsigned count, std::initializer_list<unsigned> sizes) {
    std::vector<Operation> all;
    for (; count > 0; --count) all.push_back({Operation::Kind::malloc, random_.one_of(sizes)});
    for (const bench::Block& block : subject_.probe.live()) {
      if (random_() % 8 != 0) all.push_back({Operation::Kind::free, 0, block.start});
    }
    std::ranges::shuffle(all, random_);
    subject_.probe.perform(all, shape_);
    subject_.audit();
  }

  /// Threads allocate, fill, swap, check and free in one launch. Returns the nulls.
  std::uint64_t free_across_threads(std::uint32_t shelves, std::uint32_t largest) {
    // Lone threads get the most turns: only among few do pages empty between two atomics.
    const std::uint32_t iterations = 2 + 256 / shape_.block.x;
    const std::uint64_t nulls =
        subject_.probe.free_across_threads({shelves, iterations, largest}, shape_);
    subject_.audit();
    return nulls;
  }

  bool whole_heap_comes_back() {
    subject_.probe.free_all(shape_);
    subject_.audit();
    return subject_.malloc(subject_.heap.bytes()) == subject_.heap.base;
  }

 private:
  test::Random random_;
  Subject subject_;
  simt::Shape shape_;
};

template <class Program>
void under_many_schedules(std::uint64_t seeds, std::uint32_t page_bytes, std::size_t heap_bytes,
                          Program program) {
  const auto device = simt::open_cpu();
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    Race race(*device, seed, page_bytes, heap_bytes);
    ASSERT_NO_THROW(program(race)) << "seed " << seed;
    ASSERT_TRUE(race.whole_heap_comes_back()) << "seed " << seed;
  }
}

TEST(ScatterSchedules, PagesEmptyAndChangeSizeUnderRacingRequests) {
  under_many_schedules(300, 512, 3072, [](Race& race) {
    for (int launch = 0; launch < 4; ++launch) race.mix(60, {16, 100, 160, 256, 512});
    race.free_across_threads(1, 512);
  });
}

TEST(ScatterSchedules, RunsRaceWithSmallRequests) {
  under_many_schedules(150, 512, 24576, [](Race& race) {
    for (int launch = 0; launch < 4; ++launch) race.mix(40, {48, 300, 512, 513, 2000, 6000});
    race.free_across_threads(2, 4096);
  });
}

TEST(ScatterSchedules, GroupsFillAndReopenInOnePage) {
  under_many_schedules(30, 32768, 40960, [](Race& race) {
    for (int launch = 0; launch < 3; ++launch) race.mix(2500, {16});
  });
}

TEST(ScatterSchedules, NoRequestFailsInAHeapWithRoom) {
  under_many_schedules(40, 512, 1 << 20,
                       [](Race& race) { EXPECT_EQ(race.free_across_threads(16, 1024), 0U); });
}

}  // namespace
}  // namespace gpumalloc::scatter
