// Random programs on tiny heaps, where spans open, fall idle and run out all the time, under seeded
// schedules in which any warp may stall at any atomic for longer than anybody waits for it.
#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "tests/support/effort.hpp"
#include "tests/support/random.hpp"
#include "tests/turnstile/subject.hpp"

namespace gpumalloc::test {
namespace {

using conformance::Operation;

class RandomProgram {
 public:
  RandomProgram(simt::Device& device, std::uint64_t seed)
      : random_(seed),
        geometry_{random_.one_of({512U, 1024U, 4096U}), random_.one_of({1U, 2U}),
                  random_.one_of({1U, 2U, 8U, 64U}), random_.one_of({0U, 1U}) != 0},
        subject_(device, 32768 + geometry_.span_bytes * std::size_t{random_.one_of({72U, 100U})},
                 seed, geometry_),
        shape_{{random_.one_of({1U, 5U, 8U})}, {random_.one_of({5U, 32U, 40U})}},
        largest_(geometry_.span_bytes * random_.one_of({1U, 2U, 8U, 96U}) / 16) {
    device.set_schedule({.seed = seed,
                         .switch_one_in = random_.one_of({1U, 3U}),
                         .split_one_in = random_.one_of({2U, 16U}),
                         .stall_one_in = random_.one_of({0U, 16U, 128U}),
                         .longest_stall = random_.one_of({64U, 8192U})});
    if (random_() % 2 == 0) bring_cursors_near_their_end();
  }

  void run() {
    if (random_() % 4 == 0) litter();
    for (int launch = 0; launch < 3; ++launch) {
      subject_.probe.perform(operations(), shape_);
      subject_.audit();
      ask_alone();
    }
    subject_.probe.free_across_threads({random_.one_of({8U, 200U}), 3, largest_}, shape_);
    subject_.probe.free_across_threads({0, 3, largest_}, shape_);
    subject_.audit();

    subject_.probe.free_all(shape_);
    subject_.probe.allocate_all(std::vector{subject_.block_bytes()}, {});
    subject_.audit();
  }

 private:
  /// With no other call under way, null means that there is no room.
  void ask_alone() {
    const turnstile::Layout& heap = subject_.layout;
    const auto size = static_cast<std::uint32_t>(1 + random_() % largest_);
    if (subject_.probe.allocate(std::vector<std::size_t>{size}, {}) == 1) return;

    const std::uint32_t granules =
        size <= heap.largest_block ? heap.coarse_class(turnstile::granules_in(size)).granules : 0;
    const std::size_t page = std::size_t{1} << heap.page_shift();
    // Pages that are free, of which a small request needs a span's, and a large one enough in a
    // row.
    std::vector<bool> taken(std::size_t{heap.plan.spans} * turnstile::span_pages);
    for (const bench::Block& block : subject_.probe.live()) {
      const std::size_t first = static_cast<std::size_t>(block.start - heap.at(0)) / page;
      const bool takes_span = granules != 0 || block.size <= heap.largest_block;
      const std::size_t step = takes_span ? turnstile::span_pages : 1;
      const std::size_t end =
          first + (block.size <= heap.largest_block ? 1 : simt::divide_up(block.size, page));
      std::fill(taken.begin() + static_cast<std::ptrdiff_t>(first / step * step),
                taken.begin() + static_cast<std::ptrdiff_t>(simt::round_up(end, step)), true);
    }
    const auto wanted = static_cast<std::ptrdiff_t>(simt::divide_up<std::size_t>(size, page));
    conformance::require(std::ranges::search_n(taken, wanted, false).empty(),
                         "a request got null although pages were free");
    conformance::require(
        granules == 0 ||
            subject_.memory().read(heap.with_room(heap.size_class(granules).index).size_word) == 0,
        "a request got null although its class had room");
  }

  /// Some start on a span's first ticket and some in mid-span, where no opener will ever come.
  void bring_cursors_near_their_end() {
    const turnstile::Layout& heap = subject_.layout;
    for (std::uint32_t granules = 1; granules * granule_bytes <= heap.largest_block; ++granules) {
      const turnstile::SizeClass size_class = heap.size_class(granules);
      for (std::uint32_t shard = 0; shard <= heap.shard_mask; ++shard) {
        const std::uint32_t number = turnstile::Shard::most_numbers - random_.one_of({1U, 2U});
        const std::uint32_t ticket = number * size_class.capacity + (random_() % 32 == 0 ? 1 : 0);
        subject_.memory().write(heap.cursor(heap.counter(shard, size_class.index)),
                                turnstile::Cursor::at(ticket).word);
      }
    }
  }

  /// Leaves a few blocks of one size in most spans, which tickets then meet.
  void litter() {
    const std::uint32_t capacity = random_.one_of({8U, 16U});
    littered_size_ = geometry_.span_bytes / capacity;
    subject_.probe.allocate(std::vector(std::size_t{64} * capacity, *littered_size_), {{8}, {32}});
    std::vector<bench::Block> doomed = subject_.probe.live();
    std::erase_if(doomed, [&](const bench::Block&) { return random_() % 5 == 0; });
    subject_.probe.free(doomed, {{8}, {32}});
  }

  std::vector<Operation> operations() {
    std::vector<Operation> all;
    const std::size_t favourite = littered_size_.value_or(1 + random_() % largest_);
    const unsigned variety = random_.one_of({1U, 8U});
    for (unsigned count = random_.one_of({20U, 150U}); count > 0; --count) {
      all.push_back({Operation::Kind::malloc,
                     random_() % variety == 0 ? 1 + random_() % largest_ : favourite});
    }
    const unsigned keep_one_in = random_.one_of({2U, 10U});
    for (const bench::Block& block : subject_.probe.live()) {
      if (random_() % keep_one_in != 0) all.push_back({Operation::Kind::free, 0, block.start});
    }
    if (random_() % 4 != 0) std::ranges::shuffle(all, random_);
    return all;
  }

  Random random_;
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

TEST(TurnstileSchedules, NoRequestFailsWhenACursorReachesItsEnd) {
  const auto device = simt::open_cpu();
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    Subject subject(*device, 1 << 20, seed);
    constexpr std::uint32_t size = 48;
    constexpr std::uint32_t capacity = 170;
    subject.memory().write(
        subject.cursor(size),
        turnstile::Cursor::at((turnstile::Shard::most_numbers - 2) * capacity).word);
    subject.probe.allocate_all(std::vector<std::size_t>(1000, size), {{4}, {64}});
    subject.audit();
    EXPECT_LT(turnstile::Cursor{subject.memory().read(subject.cursor(size))}.ticket(), 100'000U);
  }
}

TEST(TurnstileSchedules, AnOpenerThatNeverReturnsHoldsNobodyUp) {
  const auto device = simt::open_cpu();
  // As if the holder of ticket 0 had stalled for ever, or an elected opener had, or the span had
  // been taken away after that ticket.
  for (const turnstile::RingEntry entry :
       {turnstile::RingEntry{0}, turnstile::RingEntry::opening(7), turnstile::RingEntry::lost()}) {
    Subject subject(*device, 1 << 20, 1);
    subject.memory().write(subject.cursor(64), turnstile::Cursor::at(1).word);
    subject.memory().write(subject.layout.ring_entry(subject.layout.size_class(4).index, 0),
                           entry.word);
    EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>(300, 64), {{2}, {64}}), 300U);
    subject.audit();
  }
}

TEST(TurnstileSchedules, FreesThatNeverClearTheirBitsHoldNobodyUp) {
  const auto device = simt::open_cpu();
  Subject subject(*device, 1 << 20, 1);
  const turnstile::Layout& heap = subject.layout;
  for (std::uint32_t span = 0; span < heap.plan.spans; ++span) {
    subject.memory().write(heap.bitmap(span, 0), 1U);
  }
  EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>(100, 256), {}), 100U);

  subject.memory().fill(heap.bitmap(0, 0), 0xff,
                        sizeof(std::uint32_t) * heap.bitmap_words * heap.plan.spans);
  EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>{512}, {}), 0U);
}

}  // namespace
}  // namespace gpumalloc::test
