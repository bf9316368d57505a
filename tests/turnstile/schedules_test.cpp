// Random programs on tiny heaps, where spans open, close and run out all the time, under seeded
// schedules in which any warp may stall at any atomic for longer than anybody waits for it.
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "tests/turnstile/subject.hpp"

namespace gpumalloc::test {
namespace {

using conformance::Operation;

class RandomProgram {
 public:
  RandomProgram(simt::Device& device, std::uint64_t seed)
      : random_(seed),
        geometry_{one_of({512U, 1024U, 4096U}), one_of({1U, 2U}), one_of({1U, 2U, 8U})},
        subject_(device, 8192 + geometry_.span_bytes * std::size_t{one_of({72U, 100U})}, seed,
                 geometry_),
        shape_{{one_of({1U, 2U, 4U})}, {one_of({5U, 32U, 40U})}},
        largest_(geometry_.span_bytes * one_of({1U, 2U, 8U, 96U}) / 16) {
    device.set_schedule({.seed = seed,
                         .switch_one_in = one_of({1U, 3U}),
                         .split_one_in = one_of({2U, 16U}),
                         .stall_one_in = one_of({0U, 16U, 128U}),
                         .longest_stall = one_of({64U, 8192U})});
    if (random_() % 2 == 0) bring_counters_near_wrapping();
  }

  void run() {
    if (random_() % 4 == 0) litter();
    for (int launch = 0; launch < 3; ++launch) {
      subject_.probe.perform(operations(), shape_);
      subject_.audit();
    }
    subject_.probe.free_across_threads({one_of({8U, 200U}), 3, largest_}, shape_);
    subject_.probe.free_across_threads({0, 3, largest_}, shape_);
    subject_.audit();

    subject_.probe.free_all(shape_);
    subject_.probe.allocate_all(std::vector{subject_.block_bytes()}, {});
    subject_.audit();
  }

 private:
  unsigned one_of(std::initializer_list<unsigned> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  /// Some start on a span's first ticket and some in mid-span, where no opener will ever come.
  void bring_counters_near_wrapping() {
    const turnstile::Layout& heap = subject_.layout;
    for (unsigned size_class = 0; size_class <= turnstile::Classes::of(heap.largest_block);
         ++size_class) {
      const std::uint32_t capacity = heap.size_class(size_class).capacity;
      for (std::uint32_t shard = 0; shard <= heap.shard_mask; ++shard) {
        std::uint32_t ticket = ~0U - static_cast<std::uint32_t>(random_() % 24);
        if (random_() % 16 != 0) ticket -= ticket % capacity;
        subject_.memory().write(heap.counter(size_class, shard), std::uint64_t{ticket} << 32);
      }
    }
  }

  /// Leaves a few blocks of one size in most spans, which are then reopened for that size.
  void litter() {
    const std::uint32_t capacity = one_of({8U, 16U});
    littered_size_ = geometry_.span_bytes / capacity;
    subject_.probe.allocate(std::vector(std::size_t{64} * capacity, *littered_size_), {{4}, {32}});
    std::vector<bench::Block> doomed = subject_.probe.live();
    std::erase_if(doomed, [&](const bench::Block&) { return random_() % 5 == 0; });
    subject_.probe.free(doomed, {{4}, {32}});
  }

  std::vector<Operation> operations() {
    std::vector<Operation> all;
    const std::size_t favourite = littered_size_.value_or(1 + random_() % largest_);
    const unsigned variety = one_of({1U, 8U});
    for (unsigned count = one_of({20U, 150U}); count > 0; --count) {
      all.push_back({Operation::Kind::malloc,
                     random_() % variety == 0 ? 1 + random_() % largest_ : favourite});
    }
    const unsigned keep_one_in = one_of({2U, 10U});
    for (const bench::Block& block : subject_.probe.live()) {
      if (random_() % keep_one_in != 0) all.push_back({Operation::Kind::free, 0, block.start});
    }
    if (random_() % 4 != 0) std::ranges::shuffle(all, random_);
    return all;
  }

  std::mt19937_64 random_;
  turnstile::Geometry geometry_;
  Subject subject_;
  simt::Shape shape_;
  std::uint32_t largest_;
  std::optional<std::size_t> littered_size_;
};

TEST(TurnstileSchedules, RandomProgramsKeepEveryInvariantAndGetTheWholeHeapBack) {
  const auto device = simt::open_cpu();
  const std::uint64_t schedules = effort("GPUMALLOC_SCHEDULES", 300);
  for (std::uint64_t seed = 1; seed <= schedules; ++seed) {
    ASSERT_NO_THROW(RandomProgram(*device, seed).run()) << "seed " << seed;
  }
}

TEST(TurnstileSchedules, NoRequestFailsWhileTheCounterWraps) {
  const auto device = simt::open_cpu();
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Subject subject(*device, 1 << 20, seed);
    // 170 blocks to a span, which does not divide 2^32.
    constexpr std::size_t size = 48;
    std::uint64_t* counter = subject.layout.counter(turnstile::Classes::of(size), 0);
    subject.memory().write(counter, std::uint64_t{~0U - 400} / 170 * 170 << 32);
    subject.probe.allocate_all(std::vector(1000, size), {{4}, {64}});
    subject.audit();
    EXPECT_LT(subject.memory().read(counter) >> 32, 1'000'000U) << "the counter has not wrapped";
  }
}

TEST(TurnstileSchedules, AnOpenerThatNeverReturnsHoldsNobodyUp) {
  const auto device = simt::open_cpu();
  Subject subject(*device, 1 << 20, 1);
  // As if the holder of ticket 0 had stalled for ever before opening its span.
  subject.memory().write(subject.layout.counter(turnstile::Classes::of(64U), 0),
                         std::uint64_t{1} << 32);
  EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>(300, 64), {{2}, {64}}), 300U);
  subject.audit();
}

TEST(TurnstileSchedules, FreesThatNeverClearTheirBitsHoldNobodyUp) {
  const auto device = simt::open_cpu();
  Subject subject(*device, 1 << 20, 1);
  const turnstile::Layout& heap = subject.layout;
  for (std::uint32_t span = 0; span < heap.spans; ++span) {
    subject.memory().write(heap.bitmaps + heap.word_of(span, 0), 1U);
  }
  EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>(100, 256), {}), 100U);

  subject.memory().fill(heap.bitmaps, 0xff, sizeof(std::uint32_t) * heap.word_of(heap.spans, 0));
  EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>{512}, {}), 0U);
}

}  // namespace
}  // namespace gpumalloc::test
