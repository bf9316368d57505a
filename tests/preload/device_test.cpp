// The parts of the library that run in kernels and need no relinking.
#include <gtest/gtest.h>

#include <set>

#include "allocators/scatter.hpp"
#include "bench/binding.hpp"
#include "preload/allocators/counting.hpp"
#include "preload/device/alignment.hpp"
#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

using preload::Counting;
using preload::SizeBins;

class Preload : public OnEachExecutor {};

constexpr unsigned threads = 256;
constexpr simt::Shape shape{{4}, {threads / 4}};

SIMT_FN std::size_t alignment_of(std::uint64_t thread) { return std::size_t{16} << (thread % 8); }
SIMT_FN std::size_t size_of(std::uint64_t thread) { return 1 + thread * 37 % 700; }

struct TakeAligned {
  SIMT_FN static void run(Scatter::Handle heap, std::byte** blocks) {
    const std::uint64_t me = simt::thread_index();
    blocks[me] =
        static_cast<std::byte*>(preload::allocate_aligned(heap, size_of(me), alignment_of(me)));
    for (std::size_t at = 0; at < size_of(me); ++at) blocks[me][at] = static_cast<std::byte>(me);
  }
};

struct FreeAligned {
  SIMT_FN static void run(Scatter::Handle heap, std::byte** blocks, std::uint32_t* shifted) {
    std::byte* given = blocks[threads - 1 - simt::thread_index()];
    void* block = preload::take_block_of(given);
    if (block != given) simt::fetch_add(shifted, 1);
    heap.free(block);
  }
};

TEST_P(Preload, OverAlignedBlocksAreAlignedApartAndComeBackThroughPlainFree) {
  const Scatter heap(device().memory(), {.bytes = 4 * mebibyte});
  const auto blocks = zeros<std::byte*>(device(), threads);
  const auto shifted = zeros<std::uint32_t>(device(), 1);
  // The second round meets the first one's headers.
  for (int round = 0; round < 2; ++round) {
    run<TakeAligned>(device(), shape, heap.handle(), blocks.data());
    std::set<std::pair<std::uintptr_t, std::size_t>> ranges;
    for (std::uint64_t thread = 0; std::byte * block : blocks.download()) {
      const auto address = reinterpret_cast<std::uintptr_t>(block);
      EXPECT_EQ(address % alignment_of(thread), 0U);
      ranges.emplace(address, size_of(thread++));
    }
    for (std::uintptr_t end = 1; const auto& [start, size] : ranges) {
      EXPECT_GE(start, end);
      end = start + size;
    }
    run<FreeAligned>(device(), shape, heap.handle(), blocks.data(), shifted.data());
  }
  const auto live = zeros<std::int64_t>(device(), 1);
  run<bench::CountLiveBytes<Scatter::Handle>>(device(), shape, heap.handle(), live.data());
  EXPECT_EQ(live.download().front(), 0);
  EXPECT_GT(shifted.download().front(), 0U);
}

constexpr std::uint64_t take_id = preload::kernel_id("take");
constexpr std::uint64_t misuse_id = preload::kernel_id("misuse");

struct CountedTake {
  SIMT_FN static void run(Counting::Handle heap, std::byte** blocks) {
    heap.enter_kernel(take_id);
    const std::uint64_t me = simt::thread_index();
    blocks[me] = static_cast<std::byte*>(heap.aligned_malloc(40 + me % 2, alignment_of(me)));
    if (me == 0) heap.free(heap.malloc(std::size_t{1} << 39));
  }
};

struct CountedMisuse {
  SIMT_FN static void run(Counting::Handle heap, std::byte** blocks) {
    heap.enter_kernel(misuse_id);
    const std::uint64_t me = simt::thread_index();
    if (me >= 10) heap.free(blocks[me]);
    if (me < 3) heap.free(blocks[100 + me]);
    if (me == 3) heap.free(blocks[me] + 16);
    if (me == 4) heap.free(blocks[me] + 1);
    if (me == 5) heap.free(static_cast<void*>(blocks));
  }
};

TEST_P(Preload, CountsRequestsAndEachMisuseByKernel) {
  const Counting heap(device().memory(), {.bytes = 8 * mebibyte});
  const auto blocks = zeros<std::byte*>(device(), threads);
  run<CountedTake>(device(), shape, heap.handle(), blocks.data());
  run<CountedMisuse>(device(), shape, heap.handle(), blocks.data());

  const auto counts = std::make_unique<preload::Counts>();
  device().memory().download(counts.get(), heap.handle().counts, sizeof *counts);
  const auto row_of = [&](std::string_view name) {
    return counts->kernels[std::ranges::find(counts->kernel_ids, preload::kernel_id(name)) -
                           counts->kernel_ids];
  };
  const preload::KernelCounts take = row_of("take");
  EXPECT_EQ(take.requests, threads + 1);
  EXPECT_EQ(~take.smallest, 40U);
  EXPECT_EQ(take.largest, std::uint64_t{1} << 39);
  EXPECT_EQ(take.peak_live_bytes, threads / 2 * 81);
  EXPECT_EQ(take.nulls, 1U);
  EXPECT_EQ(take.never_freed, 10U);
  EXPECT_EQ(row_of("misuse").double_frees, 3U);
  EXPECT_EQ(row_of("misuse").foreign_frees, 3U);
  EXPECT_EQ(counts->sizes[41], threads / 2);
  EXPECT_EQ(counts->live_bytes, 5U * 81);
}

INSTANTIATE_ON_EACH_EXECUTOR(Preload);

TEST(SizeBins, RoundUpByAtMostA256th) {
  for (std::uint64_t size = 0; size <= std::uint64_t{1} << 40; size += 1 + size / 1000) {
    ASSERT_LT(SizeBins::of(size), SizeBins::count);
    const std::uint64_t rounded = SizeBins::size_of(SizeBins::of(size));
    ASSERT_GE(rounded, size);
    ASSERT_LE(rounded, size <= 65536 ? size : size + size / 256);
  }
  EXPECT_EQ(SizeBins::of(~std::uint64_t{0}), SizeBins::count - 1);
}

}  // namespace
}  // namespace gpumalloc::testing
