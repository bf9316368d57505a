#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "simt/atomic.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"
#include "tests/support/fixtures.hpp"

// What kernels may rely on. Where there is a GPU, it shows that the CPU executor agrees with it.
namespace gpumalloc::testing {
namespace {

using Primitives = OnEachExecutor;
INSTANTIATE_ON_EACH_EXECUTOR(Primitives);

struct LaneView {
  std::uint64_t before;
  std::uint64_t total;
  std::uint32_t rank;
  std::uint32_t odd_lanes;
  std::uint32_t same_remainder;
  std::uint32_t leader;
};

/// The lanes inside the mask and those outside it make two groups, at work together.
struct Collectives {
  SIMT_FN static void run(std::uint32_t mask, std::uint64_t slope, LaneView* views) {
    const unsigned lane = simt::lane();
    const simt::Lanes lanes((mask >> lane & 1) != 0 ? mask : ~mask);
    const auto sums = lanes.sums(7 + slope * lane);
    LaneView& view = views[lane];
    view.before = sums.before;
    view.total = sums.total;
    view.rank = lanes.rank();
    view.odd_lanes = lanes.ballot(lane % 2 == 1);
    view.same_remainder = lanes.matching(views + lane % 3).mask();
    view.leader = lanes.from_leader(lane);
  }
};

TEST_P(Primitives, CollectivesHonourGapsInMasks) {
  const auto views = zeros<LaneView>(device(), 32);
  for (const std::uint32_t mask : {~0U, 1U, 0x80000001U, 0x55555555U, 0xf00f0ff0U, 0x12c48a6bU}) {
    // Equal values take a short cut, and the others need all 64 bits.
    for (const std::uint64_t slope : {std::uint64_t{0}, (std::uint64_t{1} << 33) + 5}) {
      run<Collectives>(device(), {{1}, {32}}, mask, slope, views.data());
      const auto seen = views.download();
      for (unsigned lane = 0; lane < 32; ++lane) {
        SCOPED_TRACE(::testing::Message() << "mask " << mask << ", lane " << lane);
        const std::uint32_t group = (mask >> lane & 1) != 0 ? mask : ~mask;
        LaneView expected{};
        for (unsigned other = 0; other < 32; ++other) {
          if ((group >> other & 1) == 0) continue;
          expected.total += 7 + slope * other;
          expected.before += other < lane ? 7 + slope * other : 0;
          expected.rank += other < lane ? 1 : 0;
        }
        EXPECT_EQ(seen[lane].before, expected.before);
        EXPECT_EQ(seen[lane].total, expected.total);
        EXPECT_EQ(seen[lane].rank, expected.rank);
        EXPECT_EQ(seen[lane].odd_lanes, group & 0xaaaaaaaaU);
        EXPECT_EQ(seen[lane].same_remainder, group & 0x49249249U << lane % 3);
        EXPECT_EQ(seen[lane].leader, static_cast<unsigned>(std::countr_zero(group)));
      }
    }
  }
}

struct AggregatedTickets {
  SIMT_FN static void run(std::uint32_t* counter, std::uint32_t* holders) {
    if (simt::thread_index() % 3 == 0) return;
    const auto lanes = simt::Lanes::active();
    const std::uint32_t first =
        lanes.from_leader(lanes.leads() ? simt::fetch_add(counter, lanes.size()) : 0);
    simt::fetch_add(holders + first + lanes.rank(), 1);
  }
};

TEST_P(Primitives, ActiveLanesAgreeOnTheirGroup) {
  const auto counter = zeros<std::uint32_t>(device(), 1);
  const auto holders = zeros<std::uint32_t>(device(), 2000);
  run<AggregatedTickets>(device(), {{30}, {100}}, counter.data(), holders.data());
  EXPECT_EQ(holders.download(), std::vector<std::uint32_t>(2000, 1));
}

struct GroupView {
  std::uint32_t active;
  std::uint32_t group;
  std::uint32_t size;
  std::uint32_t rank;
  std::uint32_t leader;
};

struct MatchByRemainder {
  SIMT_FN static void run(std::uint32_t mask, std::uint32_t keys, GroupView* views) {
    const unsigned lane = simt::lane();
    if ((mask >> lane & 1) == 0) return;
    views[lane] = simt::with_matching_lanes(views + lane % keys, [&](auto warp, auto group) {
      return GroupView{warp.mask(), group.mask(), group.size(), group.rank(),
                       warp.shuffle(lane, group.leader())};
    });
  }
};

TEST_P(Primitives, EveryFormOfAGroupIsTheActiveLanesWithOneKey) {
  const auto views = zeros<GroupView>(device(), 32);
  for (const std::uint32_t mask : {~0U, 0x00010000U, 0x12c48a6bU}) {
    for (const std::uint32_t keys : {1U, 3U}) {
      run<MatchByRemainder>(device(), {{1}, {32}}, mask, keys, views.data());
      const auto seen = views.download();
      for (unsigned lane = 0; lane < 32; ++lane) {
        if ((mask >> lane & 1) == 0) continue;
        SCOPED_TRACE(::testing::Message() << mask << ", " << keys << " keys, lane " << lane);
        GroupView view = seen[lane];
        // A lone lane takes itself for the whole of a warp of one.
        if (view.active == 1 && view.group == 1) view.active = view.group = 1U << lane;
        EXPECT_EQ(view.active & (~mask | 1U << lane), 1U << lane);
        const std::uint32_t group = view.active & (keys == 1 ? ~0U : 0x49249249U << lane % 3);
        EXPECT_EQ(view.group, group);
        EXPECT_EQ(view.size, static_cast<unsigned>(std::popcount(group)));
        EXPECT_EQ(view.rank, static_cast<unsigned>(std::popcount(group & simt::low_bits(lane))));
        EXPECT_EQ(view.leader, static_cast<unsigned>(std::countr_zero(group)));
      }
    }
  }
}

/// The first `stayers` threads of each block but the first pass values round a ring.
struct Rotate {
  static constexpr unsigned stayers = 40;
  static constexpr unsigned turns = 5;

  struct Shared {
    std::uint32_t ring[stayers];
  };

  SIMT_FN static void run(Shared& shared, std::uint32_t* results) {
    const unsigned thread = simt::thread_in_block();
    if (simt::block_index() == 0 || thread >= stayers) return;
    auto value = static_cast<std::uint32_t>(simt::block_index() * 1000 + thread);
    for (unsigned turn = 0; turn < turns; ++turn) {
      shared.ring[thread] = value;
      simt::sync_block();
      value = shared.ring[(thread + 1) % stayers];
      simt::sync_block();
    }
    results[(simt::block_index() - 1) * stayers + thread] = value;
  }
};

TEST_P(Primitives, BarriersOutliveExitedThreadsAndBlocksKeepTheirOwnSharedMemory) {
  const auto results = zeros<std::uint32_t>(device(), std::size_t{3} * Rotate::stayers);
  run<Rotate>(device(), {{4}, {100}}, results.data());
  std::vector<std::uint32_t> expected;
  for (unsigned block = 1; block < 4; ++block) {
    for (unsigned thread = 0; thread < Rotate::stayers; ++thread) {
      expected.push_back(block * 1000 + (thread + Rotate::turns) % Rotate::stayers);
    }
  }
  EXPECT_EQ(results.download(), expected);
}

struct Vote {
  SIMT_FN static void run(std::uint32_t* ayes) {
    for (unsigned round = 0; round < 4; ++round) {
      const bool aye = round % 2 == 0 && simt::thread_in_block() == 32 * round;
      if (simt::any_in_block(aye)) simt::fetch_add(ayes + round, 1);
    }
  }
};

TEST_P(Primitives, OneVoteReachesTheWholeBlockAndIsThenForgotten) {
  const auto ayes = zeros<std::uint32_t>(device(), 4);
  run<Vote>(device(), {{1}, {65}}, ayes.data());
  EXPECT_EQ(ayes.download(), (std::vector<std::uint32_t>{65, 0, 65, 0}));
}

struct Place {
  std::uint64_t block;
  std::uint64_t threads;
  std::uint32_t lane;
  std::uint32_t warp_lanes;
  std::uint32_t visits;
};

struct Locate {
  SIMT_FN static void run(Place* places) {
    Place& place = places[simt::thread_index()];
    place.block = simt::block_index();
    place.threads = simt::thread_count();
    place.lane = simt::lane();
    place.warp_lanes = simt::count_bits(simt::Lanes::whole_warp().ballot(true));
    simt::fetch_add(&place.visits, 1);
  }
};

TEST_P(Primitives, EveryThreadOfAnyShapeRunsOnceInItsPlace) {
  const unsigned beyond_residency = on_cpu() ? 20 : device().info().sms * 3;
  for (const simt::Shape shape :
       {simt::Shape{{1}, {1}}, simt::Shape{{3}, {33}}, simt::Shape{{3, 2}, {16, 16}},
        simt::Shape{{2, 3, 4}, {5, 3, 7}}, simt::Shape{{beyond_residency}, {1024}}}) {
    const std::uint64_t block = shape.block.count();
    const auto places = zeros<Place>(device(), shape.grid.count() * block);
    run<Locate>(device(), shape, places.data());
    const auto seen = places.download();
    for (std::uint64_t thread = 0; thread < seen.size(); ++thread) {
      ASSERT_EQ(seen[thread].visits, 1U) << thread;
      ASSERT_EQ(seen[thread].block, thread / block);
      ASSERT_EQ(seen[thread].threads, seen.size());
      ASSERT_EQ(seen[thread].lane, thread % block % 32);
      ASSERT_EQ(seen[thread].warp_lanes,
                simt::min<std::uint64_t>(32, block - thread % block / 32 * 32));
    }
  }
}

/// Each thread waits for the one after it, so running them in order would hang.
struct Relay {
  SIMT_FN static void run(std::uint32_t* finished) {
    const std::uint64_t later = simt::thread_count() - 1 - simt::thread_index();
    while (simt::load(finished) != later) simt::pause("later threads");
    simt::fetch_add(finished, 1);
  }
};

TEST_P(Primitives, AThreadMayWaitForLaterLanesWarpsAndBlocks) {
  const auto finished = zeros<std::uint32_t>(device(), 1);
  run<Relay>(device(), {{3}, {40}}, finished.data());
  EXPECT_EQ(finished.download().front(), 120U);
}

struct TakeTurns {
  SIMT_FN static void run(std::uint32_t* turn, std::uint32_t first, std::uint32_t end) {
    for (std::uint32_t mine = first; mine < end; mine += simt::stream_count) {
      while (simt::load(turn) != mine) simt::pause("another stream");
      simt::store(turn, mine + 1);
    }
  }
};

TEST_P(Primitives, StreamsRunTogether) {
  const auto turn = zeros<std::uint32_t>(device(), 1);
  std::uint32_t* const word = turn.data();
  const auto kernel = simt::make_kernel<TakeTurns, std::uint32_t*, std::uint32_t, std::uint32_t>();
  // Loads the kernel, which cannot happen beside a waiting one.
  device().run(kernel, {}, word, 0U, 0U);
  const std::uint32_t end = 30;
  for (std::uint32_t stream = 0; stream < simt::stream_count; ++stream) {
    const std::array<const void*, 3> arguments{&word, &stream, &end};
    device().launch(static_cast<simt::Stream>(stream), kernel, {}, arguments);
  }
  for (std::uint32_t stream = 0; stream < simt::stream_count; ++stream) {
    device().synchronize(static_cast<simt::Stream>(stream));
  }
  EXPECT_EQ(turn.download().front(), end);
}

struct EveryAtomic {
  SIMT_FN static void run(std::uint64_t* words) {
    const std::uint64_t thread = simt::thread_index();
    simt::fetch_add(words, thread);
    simt::fetch_sub(words + 1, 1);
    simt::fetch_or(words + 2, std::uint64_t{1} << thread);
    simt::fetch_and(words + 3, ~(std::uint64_t{1} << thread));
    simt::fetch_max(words + 4, thread);
    for (std::uint64_t seen = 0, expected = 1; seen != expected;) {
      expected = seen;
      seen = simt::compare_and_swap(words + 5, expected, expected + 2);
    }
    if (simt::exchange(words + 6, 1) == 0) simt::fetch_add(words + 7, 1);
  }
};

TEST_P(Primitives, AtomicsLoseNoUpdate) {
  const std::vector<std::uint64_t> start{0, 100, 0, ~std::uint64_t{0}, 0, 0, 0, 0};
  const simt::Buffer<std::uint64_t> words(device().memory(), start);
  run<EveryAtomic>(device(), {{3}, {20}}, words.data());
  constexpr std::uint64_t bits = (std::uint64_t{1} << 60) - 1;
  EXPECT_EQ(words.download(), (std::vector<std::uint64_t>{1770, 40, bits, ~bits, 59, 120, 1, 1}));
}

}  // namespace
}  // namespace gpumalloc::testing
