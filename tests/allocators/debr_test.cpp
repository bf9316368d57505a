#include <cstdint>
#include <vector>

#include "allocators/adaptors/per_thread.hpp"
#include "allocators/bump_debr.hpp"
#include "allocators/gpuheap.hpp"
#include "conformance/probe.hpp"
#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

class Debr : public OnEachExecutor {};
INSTANTIATE_ON_EACH_EXECUTOR(Debr);

struct Tally {
  std::uint32_t stamps;
  std::uint32_t reused;
  std::uint32_t changed_under_a_reader;
};

/// Odd blocks replace a few shared nodes over and over, while even blocks linger on them.
template <class H>
struct ReadAndReplace {
  static constexpr std::uint32_t roots = 4;
  using Shared = typename PerThread<H>::Shared;

  SIMT_FN static void run(Shared& shared, const H& handle, std::uint64_t* nodes, Tally* tally) {
    PerThread<H> heap(handle, shared, simt::thread_index());
    for (std::uint32_t step = 0; step < 60; ++step) {
      std::uint64_t* root = nodes + (simt::thread_index() + step) % roots;
      if (simt::block_index() % 2 == 0) {
        read(reinterpret_cast<std::uint32_t*>(simt::load<simt::acquire>(root)), tally);
      } else if (auto* node = static_cast<std::uint32_t*>(heap.malloc(4))) {
        if (simt::exchange(node, simt::fetch_add(&tally->stamps, 1) + 1) != 0) {
          simt::fetch_add(&tally->reused, 1);
        }
        heap.free(reinterpret_cast<void*>(
            simt::exchange<simt::acq_rel>(root, reinterpret_cast<std::uintptr_t>(node))));
      }
      heap.checkpoint();
    }
    heap.leave();
  }

  SIMT_FN static void read(const std::uint32_t* node, Tally* tally) {
    if (node == nullptr) return;
    const std::uint32_t stamp = simt::load(node);
    for (int poll = 0; poll < 20; ++poll) simt::pause("the writers", 100);
    if (simt::load(node) != stamp) simt::fetch_add(&tally->changed_under_a_reader, 1);
  }
};

template <class A>
Tally read_and_replace(simt::Device& device, std::uint64_t seed) {
  device.set_schedule({.seed = seed, .stall_one_in = 64, .longest_stall = 512});
  const A allocator(device.memory(), {mebibyte, 48});
  device.memory().fill(allocator.blocks().data(), 0, allocator.blocks().size());
  using Kernel = ReadAndReplace<typename A::Handle>;
  const auto nodes = zeros<std::uint64_t>(device, Kernel::roots);
  const auto tally = zeros<Tally>(device, 1);
  // Later launches reuse what earlier ones retired, however fast the writers are.
  for (int launch = 0; launch < 3; ++launch) {
    run<Kernel>(device, {{6}, {8}}, allocator.handle(), nodes.data(), tally.data());
  }
  return tally.download().front();
}

TEST_P(Debr, NoNodeIsReusedUnderAReader) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    const Tally tally = read_and_replace<BumpDebr>(device(), seed);
    EXPECT_EQ(tally.changed_under_a_reader, 0U) << "seed " << seed;
    EXPECT_GT(tally.reused, 0U) << "seed " << seed;
  }
  if (!on_cpu()) return;
  // The same kernel does catch a heap that reuses at once.
  EXPECT_GT(read_and_replace<GpuHeap>(device(), 1).changed_under_a_reader, 0U);
}

struct Stage {
  std::uint64_t victim;
  std::uint32_t entered;
  std::uint32_t reader_holds;
  std::uint32_t retired;
  std::uint32_t reader_may_go;
  std::uint32_t reader_gone;
  std::uint32_t reuses_while_held;
  std::uint32_t reuses_afterwards;
};

/// Block 0 stalls while it holds a victim, and block 1 churns. The last block retires the victim:
/// into the churner's own bag in a grid of two, and as an orphan in a grid of three.
struct StalledReader {
  using Heap = PerThread<BumpDebr::Handle>;
  using Shared = Heap::Shared;
  static constexpr unsigned rounds = 50;

  SIMT_FN static void run(Shared& shared, const BumpDebr::Handle& handle, unsigned head_start,
                          Stage* stage) {
    Heap heap(handle, shared, 0);
    const std::uint64_t block = simt::block_index();
    if (block == 1) simt::store(&stage->victim, reinterpret_cast<std::uintptr_t>(heap.malloc(16)));
    simt::fetch_add<simt::release>(&stage->entered, 1);
    await(&stage->entered, static_cast<std::uint32_t>(simt::block_count()));
    void* victim = reinterpret_cast<void*>(simt::load(&stage->victim));

    if (block == 0) {
      // A reader one epoch ahead of the retirer is what makes the third bag necessary.
      for (unsigned step = 0; step < head_start; ++step) heap.checkpoint();
      simt::store<simt::release>(&stage->reader_holds, 1);
      await(&stage->reader_may_go, 1);
    } else if (block + 1 == simt::block_count()) {
      await(&stage->reader_holds, 1);
      heap.free(victim);
    }
    if (block == 1) churn(heap, victim, stage);
    heap.leave();
    if (block != 1)
      simt::store<simt::release>(block == 0 ? &stage->reader_gone : &stage->retired, 1);
  }

  SIMT_FN static void churn(Heap& heap, const void* victim, Stage* stage) {
    if (simt::block_count() > 2) await(&stage->retired, 1);
    stage->reuses_while_held = count_returns(heap, victim);
    simt::store<simt::release>(&stage->reader_may_go, 1);
    await(&stage->reader_gone, 1);
    stage->reuses_afterwards = count_returns(heap, victim);
  }

  SIMT_FN static std::uint32_t count_returns(Heap& heap, const void* victim) {
    std::uint32_t returns = 0;
    for (unsigned round = 0; round < rounds; ++round) {
      heap.checkpoint();
      returns += heap.malloc(16) == victim ? 1 : 0;
    }
    return returns;
  }

  SIMT_FN static void await(const std::uint32_t* word, std::uint32_t value) {
    while (simt::load<simt::acquire>(word) != value) simt::pause("another block's cue");
  }
};

TEST_P(Debr, AStalledReaderHoldsABlockBackUntilItLeaves) {
  for (const unsigned blocks : {2U, 3U}) {
    for (unsigned head_start = 0; head_start < 4; ++head_start) {
      SCOPED_TRACE(::testing::Message() << blocks << " blocks, head start " << head_start);
      const BumpDebr allocator(device().memory(), {mebibyte});
      const auto stage = zeros<Stage>(device(), 1);
      run<StalledReader>(device(), {{blocks}, {1}}, allocator.handle(), head_start, stage.data());
      EXPECT_EQ(stage.download().front().reuses_while_held, 0U);
      EXPECT_EQ(stage.download().front().reuses_afterwards, 1U);
    }
  }
}

TEST_P(Debr, AFullBagLosesNothing) {
  const auto setting = context("bump-debr");
  conformance::Probe probe(setting, {mebibyte});
  // Each pass of this block retires four bagfuls, and there are passes enough to rotate the bags.
  const simt::Shape shape{{1}, {4 * BumpDebr::Handle::bag_capacity}};
  const std::size_t held = probe.exhaust(128, shape);
  ASSERT_GT(held, 6 * shape.block.count());
  probe.free_all(shape);
  EXPECT_EQ(probe.exhaust(128, shape), held);
}

TEST_P(Debr, BagsOutliveTheirBlocksAndKernelsWithoutADrain) {
  const auto setting = context("bump-debr");
  conformance::Probe probe(setting, {mebibyte});
  const simt::Shape filler{{1}, {64}};
  const std::size_t held = probe.exhaust(1024, filler);
  for (const unsigned block : {1U, 33U, 384U}) {
    probe.free(probe.live(), simt::cover(held, {block}));
    EXPECT_EQ(probe.exhaust(1024, filler), held) << "freed by blocks of " << block;
  }
}

TEST_P(Debr, ChurnAllocatesTwentyTimesItsHeap) {
  constexpr std::size_t heap = 4 * mebibyte;
  const bench::Params params{{"size", bench::SizeRange{1024, 1024}},
                             {"threads", 128U},
                             {"iterations", 640U},
                             {"heap", heap}};
  for (const char* mode : {"per-thread", "async"}) {
    const auto found = measure("bump-debr", "churn", mode, params, {.samples = 1});
    EXPECT_EQ(found.failed_check.value_or(""), "") << mode;
    EXPECT_EQ(found.requests * 1024, 20 * heap) << mode;
    EXPECT_EQ(found.failed, 0U) << mode;
  }
}

TEST_P(Debr, DrainIsTheLastPhaseWithOneSampleAndNoRate) {
  const auto found = measure("bump-debr", "alloc-free", "per-thread", {});
  ASSERT_EQ(found.phases.size(), 3U);
  const bench::Phase& drain = found.phases.back();
  EXPECT_EQ(drain.name, "drain");
  EXPECT_EQ(drain.samples_us.size(), 1U);
  EXPECT_FALSE(drain.cold_us);
  EXPECT_EQ(drain.requests_served, 0);
}

}  // namespace
}  // namespace gpumalloc::testing
