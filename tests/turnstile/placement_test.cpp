// Where blocks go decides which large requests can be served later.
#include <gtest/gtest.h>

#include <cmath>
#include <iostream>
#include <map>
#include <random>
#include <utility>
#include <vector>

#include "allocators/turnstile.hpp"
#include "simt/kernel.hpp"
#include "tests/support/effort.hpp"
#include "tests/turnstile/subject.hpp"

namespace gpumalloc::test {
namespace {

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

TEST(TurnstilePlacement, RandomSequencesGetNullAtMostTwiceAsOftenAsWithFirstFit) {
  constexpr std::size_t heap_bytes = std::size_t{64} << 20;
  const auto device = simt::open_cpu();
  const auto replay =
      simt::make_kernel<Replay, Turnstile::Handle, const Step*, std::size_t, void**>();
  unsigned ours = 0;
  unsigned first_fits = 0;
  const std::uint64_t sequences = effort("GPUMALLOC_SEQUENCES", 400);
  for (std::uint64_t seed = 1; seed <= sequences; ++seed) {
    const std::vector<Step> steps = random_sequence(seed, heap_bytes, heap_bytes / 100 * 72);
    const Turnstile heap(device->memory(), {heap_bytes});
    std::vector<void*> slots(steps.size());
    // Again, on the heap that the first time has left.
    for (const unsigned blocks : {1U, 1 + static_cast<unsigned>(seed % 2)}) {
      device->run(replay, {{blocks}, {1}}, heap.handle(), steps.data(), steps.size(), slots.data());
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

TEST(TurnstilePlacement, AHeapThatHasAgedCanStillBeFilled) {
  constexpr std::size_t threads = 1024;
  constexpr std::size_t half_full = 256;  // Rows of `threads` blocks.
  const auto device = simt::open_cpu();
  const auto replace = simt::make_kernel<Replace, Turnstile::Handle, const std::size_t*, void**>();
  const Turnstile heap(device->memory(), {std::size_t{1} << 30});
  std::vector<void*> blocks(2 * half_full * threads);
  std::mt19937_64 random(1);
  const auto renew = [&](std::size_t row, unsigned one_in) {
    std::vector<std::size_t> sizes(threads);
    for (std::size_t& size : sizes) size = random() % one_in == 0 ? 16 + random() % 4081 : 0;
    device->run(replace, simt::cover(threads), heap.handle(), std::as_const(sizes).data(),
                &blocks[row * threads]);
  };
  for (std::size_t turn = 0; turn < 8 * half_full; ++turn)
    renew(turn % half_full, turn < half_full ? 1 : 4);
  for (std::size_t row = half_full; heap.statistics().nulls == 0; ++row) renew(row, 1);
  EXPECT_LT(heap.statistics().free_bytes, heap.layout().block_bytes / 100 * 3);
}

}  // namespace
}  // namespace gpumalloc::test
