#include "allocators/ouroboros/semaphore.hpp"

#include <gtest/gtest.h>

#include <cstdint>

#include "simt/kernel.hpp"

namespace gpumalloc::test {
namespace {

constexpr std::uint32_t batch = 512;

/// In host memory, which the CPU executor's kernels can reach.
struct Market {
  ouroboros::BulkSemaphore semaphore;
  std::uint32_t batches_left = ~0U;
  std::uint32_t arrived = 0;
  std::uint32_t supplied = 0;
  std::uint32_t granted = 0;
  std::uint32_t granted_too_soon = 0;
};

/// Every thread wants a warp's worth, and no supplier delivers before all have come.
struct AcquireInACrowd {
  static void run(Market* market) {
    simt::fetch_add(&market->arrived, 1);
    market->granted += market->semaphore.acquire(32, batch, [&] {
      const bool can_supply = market->batches_left != 0;
      if (can_supply) --market->batches_left;
      if (can_supply) {
        simt::wait_until(&market->arrived, "the crowd",
                         [](std::uint32_t arrived) { return arrived == simt::thread_count(); });
        market->supplied += batch;
      }
      return can_supply;
    });
    if (market->granted > market->supplied) ++market->granted_too_soon;
  }
};

void run_crowd(Market& market, unsigned threads, std::uint64_t seed) {
  const auto device = simt::open_cpu();
  device->set_schedule({.seed = seed, .stall_one_in = 16, .longest_stall = 64});
  device->run(simt::make_kernel<AcquireInACrowd, Market*>(), simt::cover(threads, {32}), &market);
  EXPECT_EQ(market.granted_too_soon, 0U);
}

TEST(OuroborosSemaphore, MoreThan16384PagesCanBeWaitedFor) {
  Market market;
  run_crowd(market, 1024, 1);
  EXPECT_EQ(market.granted, 1024U * 32);
  EXPECT_EQ(market.supplied, market.granted);
}

TEST(OuroborosSemaphore, ARefusalWaitsForPagesOnTheirWay) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    Market market{.batches_left = 3};
    run_crowd(market, 128, seed);
    EXPECT_EQ(market.granted, 3 * batch) << seed;
  }
}

struct PassPages {
  static void run(Market* market, std::uint64_t pages) {
    for (std::uint32_t step = 0; pages != 0; pages -= step) {
      step = static_cast<std::uint32_t>(simt::min<std::uint64_t>(pages, 1U << 29));
      market->semaphore.signal(step);
      market->semaphore.acquire(static_cast<std::int32_t>(step), batch, [] { return false; });
    }
  }
};

TEST(OuroborosSemaphore, TheCountOfSignalsWrapsUnderWaiters) {
  Market market;
  simt::open_cpu()->run(simt::make_kernel<PassPages, Market*, std::uint64_t>(), {}, &market,
                        (std::uint64_t{1} << 32) - 1000);
  run_crowd(market, 128, 1);
  EXPECT_EQ(market.granted, 128U * 32);
}

}  // namespace
}  // namespace gpumalloc::test
