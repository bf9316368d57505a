// Where blocks go decides which large requests can be served later.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "allocators/turnstile.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/turnstile/subject.hpp"

namespace gpumalloc::test {
namespace {

using testing::mebibyte;
using TurnstilePlacement = testing::OnEachExecutor;
INSTANTIATE_ON_EACH_EXECUTOR(TurnstilePlacement);

TEST_P(TurnstilePlacement, ASmallBlockLeavesNineTenthsOfTheHeapInOnePiece) {
  for (const std::size_t heap : {mebibyte, 3 * mebibyte + 4097, 64 * mebibyte}) {
    Subject subject(device(), heap, 8);
    // The second time, most of the heap has had another class.
    for (const std::size_t size : {64, 400}) {
      subject.probe.allocate_all(std::vector{size}, {});
      EXPECT_EQ(subject.probe.allocate(std::vector{heap / 10 * 9}, {}), 1U) << heap;
      subject.probe.free_all(crowd);
      subject.probe.allocate_all(std::vector<std::size_t>(heap / 1024 * 3 / 4, 1024), crowd);
      subject.probe.free_all(crowd);
    }
  }
}

TEST_P(TurnstilePlacement, SmallAndLargeBlocksShareTheSmallestHeap) {
  std::vector<std::size_t> sizes(40, 48);
  sizes.insert(sizes.end(), 20, 400);
  sizes.insert(sizes.end(), 20, 900);
  sizes.insert(sizes.end(), 2, 300'000);
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Subject subject(device(), mebibyte, seed);
    for (int round = 0; round < 5; ++round) {
      std::ranges::shuffle(sizes, subject.probe.random());
      ASSERT_EQ(subject.probe.allocate(sizes, {{11}, {8}}), sizes.size()) << "seed " << seed;
      subject.probe.free_all(crowd);
    }
  }
}

/// Allocates `size` bytes into a slot, or frees the slot's block if that is zero.
struct Step {
  std::size_t size;
  std::size_t slot;
};

/// Lots of small blocks of one size, and single large ones, come and go. The live bytes reach the
/// peak several times, and none are left at the end.
std::vector<Step> random_sequence(std::uint64_t seed, std::size_t heap, std::size_t peak) {
  std::mt19937_64 random(seed);
  const auto between = [&](std::size_t low, std::size_t high) {
    const double share = static_cast<double>(random() % 1024) / 1024;
    return static_cast<std::size_t>(static_cast<double>(low) * std::pow(high / low, share));
  };
  struct Lot {
    std::size_t size, first_slot, count;
  };
  std::vector<Step> steps;
  std::vector<Lot> lots;
  std::size_t live = 0;
  std::size_t slots = 0;
  const auto free_one = [&] {
    std::swap(lots[random() % lots.size()], lots.back());
    const Lot lot = lots.back();
    lots.pop_back();
    for (std::size_t each = 0; each < lot.count; ++each)
      steps.push_back({0, lot.first_slot + each});
    live -= lot.size * lot.count;
  };
  for (int left = 200; left > 0; --left) {
    const bool is_large = random() % 2 == 0;
    const Lot lot{is_large ? between(heap / 256, heap / 12) : between(16, 2048), slots,
                  is_large ? 1 : between(1, 512)};
    while (live + lot.size * lot.count > peak || (!lots.empty() && random() % 4 == 0)) free_one();
    for (std::size_t each = 0; each < lot.count; ++each) steps.push_back({lot.size, slots++});
    lots.push_back(lot);
    live += lot.size * lot.count;
  }
  while (!lots.empty()) free_one();
  return steps;
}

/// The yardstick: the lowest gap that fits, with no metadata and no rounding beyond a granule.
bool first_fit_gets_null(const std::vector<Step>& steps, std::size_t heap) {
  std::map<std::size_t, std::size_t> gaps{{0, heap}};
  std::vector<std::pair<std::size_t, std::size_t>> blocks(steps.size());
  for (const Step& step : steps) {
    if (step.size == 0) {
      auto [start, end] = blocks[step.slot];
      if (auto above = gaps.extract(end)) end = above.mapped();
      const auto next = gaps.lower_bound(start);
      if (next != gaps.begin() && std::prev(next)->second == start) start = std::prev(next)->first;
      gaps[start] = end;
      continue;
    }
    const std::size_t size = simt::round_up(step.size, granule_bytes);
    const auto gap =
        std::ranges::find_if(gaps, [&](auto each) { return each.second - each.first >= size; });
    if (gap == gaps.end()) return true;
    const auto [start, end] = *gap;
    gaps.erase(gap);
    if (start + size < end) gaps[start + size] = end;
    blocks[step.slot] = {start, start + size};
  }
  return false;
}

/// By one thread, of the last block, which decides the SM.
struct Replay {
  SIMT_FN static void run(const Turnstile::Handle& heap, const Step* steps, std::size_t count,
                          void** slots) {
    if (simt::block_index() + 1 != simt::block_count()) return;
    for (const Step* step = steps; step != steps + count; ++step) {
      if (step->size == 0) {
        heap.free(slots[step->slot]);
      } else {
        slots[step->slot] = heap.malloc(step->size);
      }
    }
  }
};

TEST_P(TurnstilePlacement, ASmallBlockLeavesNineTenthsOfALargeHeap) {
  const std::size_t bytes = std::size_t{on_cpu() ? 1U : 8U} << 30;
  if (!on_cpu() && device().info().memory_bytes < 2 * bytes) GTEST_SKIP() << "the GPU is too small";
  const Turnstile heap(device().memory(), {bytes});
  const simt::Buffer<Step> script(device().memory(),
                                  std::vector<Step>{{64, 0}, {bytes / 10 * 9, 1}});
  const auto slots = testing::zeros<void*>(device(), script.size());
  testing::run<Replay>(device(), {}, heap.handle(), script.data(), script.size(), slots.data());
  EXPECT_EQ(heap.statistics().live_blocks, 2U);
}

TEST_P(TurnstilePlacement, RandomSequencesGetNullAtMostTwiceAsOftenAsWithFirstFit) {
  constexpr std::size_t heap_bytes = std::size_t{64} << 20;
  unsigned ours = 0;
  unsigned first_fits = 0;
  const std::uint64_t sequences = effort("GPUMALLOC_SEQUENCES", 400);
  for (std::uint64_t seed = 1; seed <= sequences; ++seed) {
    const std::vector<Step> steps = random_sequence(seed, heap_bytes, heap_bytes / 100 * 72);
    const Turnstile heap(device().memory(), {heap_bytes});
    const simt::Buffer<Step> script(device().memory(), steps);
    const auto slots = testing::zeros<void*>(device(), steps.size());
    // Again, on the heap that the first time has left.
    for (const unsigned blocks : {1U, 1 + static_cast<unsigned>(seed % 2)}) {
      testing::run<Replay>(device(), {{blocks}, {1}}, heap.handle(), script.data(), steps.size(),
                           slots.data());
    }
    ASSERT_EQ(heap.statistics().live_blocks, 0U);
    ours += heap.statistics().nulls != 0 ? 1 : 0;
    first_fits += first_fit_gets_null(steps, heap_bytes) ? 1 : 0;
  }
  std::cout << "of " << sequences << " sequences, " << ours << " got null, and " << first_fits
            << " with first fit\n";
  EXPECT_LE(ours, 2 * first_fits);
  EXPECT_LT(first_fits, sequences / 4) << "the sequences are too hard to show anything";
}

/// Each thread that has a size frees its block, if any, and takes one of that size.
struct Replace {
  SIMT_FN static void run(const Turnstile::Handle& heap, const std::size_t* sizes, void** blocks) {
    const std::uint64_t me = simt::thread_index();
    if (sizes[me] == 0) return;
    heap.free(blocks[me]);
    blocks[me] = heap.malloc(sizes[me]);
  }
};

TEST_P(TurnstilePlacement, AHeapThatHasAgedCanStillBeFilled) {
  constexpr std::size_t threads = 1024;
  constexpr std::size_t half_full = 256;  // Rows of `threads` blocks.
  const Turnstile heap(device().memory(), {std::size_t{1} << 30});
  const auto blocks = testing::zeros<void*>(device(), 2 * half_full * threads);
  std::mt19937_64 random(1);
  const auto renew = [&](std::size_t row, unsigned one_in) {
    std::vector<std::size_t> sizes(threads);
    for (std::size_t& size : sizes) size = random() % one_in == 0 ? 16 + random() % 4081 : 0;
    const simt::Buffer<std::size_t> wanted(device().memory(), sizes);
    testing::run<Replace>(device(), simt::cover(threads), heap.handle(), wanted.data(),
                          blocks.data() + row * threads);
  };
  for (std::size_t turn = 0; turn < 8 * half_full; ++turn)
    renew(turn % half_full, turn < half_full ? 1 : 4);
  for (std::size_t row = half_full; heap.statistics().nulls == 0; ++row) renew(row, 1);
  EXPECT_LT(heap.statistics().free_bytes, heap.layout().block_bytes / 100 * 3);
}

}  // namespace
}  // namespace gpumalloc::test
