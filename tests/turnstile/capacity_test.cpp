// Null only when the heap is really full.
#include <gtest/gtest.h>

#include <set>
#include <vector>

#include "tests/turnstile/subject.hpp"

namespace gpumalloc::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr simt::Shape crowd{{8}, {32}};

class TurnstileCapacity : public testing::Test {
 protected:
  static std::size_t every_block(const Subject& subject, std::size_t size) {
    const std::size_t bytes = turnstile::Classes::bytes(turnstile::Classes::of(size));
    return subject.layout.spans * (subject.layout.span_bytes / bytes);
  }

  std::unique_ptr<simt::Device> device_ = simt::open_cpu();
};

TEST_F(TurnstileCapacity, EmptyMemoryGoesToEverySize) {
  Subject subject(*device_, 4 * mebibyte, 1);
  for (const std::size_t size : {1000, 256, 700}) {
    EXPECT_EQ(subject.probe.exhaust(size, crowd), every_block(subject, size));
    subject.probe.free_all(crowd);
    EXPECT_EQ(subject.probe.allocate(std::vector{subject.block_bytes()}, {}), 1U);
    subject.probe.free_all(crowd);
  }
}

TEST_F(TurnstileCapacity, FreedBlocksAreReusedWhileTheirNeighboursLive) {
  Subject subject(*device_, mebibyte, 2);
  subject.probe.exhaust(96, crowd);
  for (const std::size_t one_in : {2, 50, 5000}) {
    std::vector<bench::Block> scattered;
    for (std::size_t index = 0; index < subject.probe.live().size(); index += one_in) {
      scattered.push_back(subject.probe.live()[index]);
    }
    subject.probe.free(scattered, crowd);
    EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>(scattered.size(), 96), crowd),
              scattered.size());
    EXPECT_EQ(subject.probe.allocate(std::vector<std::size_t>{96}, {}), 0U);
    subject.audit();
  }
}

TEST_F(TurnstileCapacity, OneRequestCanHaveNineTenthsOfAnyHeapAfterUse) {
  for (const std::size_t heap : {mebibyte, mebibyte + 4097, 2 * mebibyte - 1, 33 * mebibyte}) {
    Subject subject(*device_, heap, 3);
    std::vector<std::size_t> sizes;
    for (std::size_t size = 1; size < 1500; size += 7) sizes.push_back(size);
    subject.probe.allocate_all(sizes, crowd);
    subject.probe.free_all(crowd);
    EXPECT_EQ(subject.probe.allocate(std::vector{heap / 10 * 9}, {}), 1U) << heap;
  }
}

TEST_F(TurnstileCapacity, SurvivorsDoNotSpreadOverTheHeap) {
  Subject subject(*device_, 4 * mebibyte, 5);
  // Each round fills a span, and keeps one block of it. There are more rounds than spans.
  const auto litter = [&] {
    for (int round = 0; round < 1000; ++round) {
      subject.probe.allocate_all(std::vector<std::size_t>(32, 256), {{1}, {32}});
      const auto& live = subject.probe.live();
      subject.probe.free({live.end() - 31, live.end()}, {{1}, {32}});
    }
    return subject.spans_with_a_size();
  };
  const std::uint32_t held = litter();
  EXPECT_LE(held, subject.layout.spans / 4);
  EXPECT_EQ(litter(), held);
  EXPECT_GE(subject.probe.exhaust(1024, crowd) * 1024,
            (subject.layout.spans - held) * std::size_t{subject.layout.span_bytes});
}

TEST_F(TurnstileCapacity, ASpanWithARowOfSurvivorsIsReopenedAndRefusesNobody) {
  Subject subject(*device_, mebibyte, 6);
  const turnstile::Layout& heap = subject.layout;
  constexpr std::size_t size = 64;
  const std::size_t capacity = heap.span_bytes / size;
  const auto offset = [&](const bench::Block& block) {
    return static_cast<std::size_t>(block.start - heap.base);
  };
  subject.probe.allocate_all(std::vector(80 * capacity, size), crowd);
  std::vector<bench::Block> doomed = subject.probe.live();
  std::erase_if(doomed, [&](const bench::Block& block) {
    return offset(block) % heap.span_bytes < heap.span_bytes / 4;
  });
  subject.probe.free(doomed, crowd);
  std::set<std::size_t> littered;
  for (const bench::Block& block : doomed) littered.insert(offset(block) / heap.span_bytes);
  ASSERT_EQ(littered.size(), 80U) << "a span was left open";

  bool reopened = false;
  for (int round = 0; round < 16; ++round) {
    subject.probe.allocate_all(std::vector(capacity / 4, size), {});
    for (std::uint32_t span = 0; span < heap.spans; ++span) {
      const turnstile::SpanState state{subject.memory().read(heap.state(span))};
      reopened |= state.open() && littered.contains(span);
    }
    subject.audit();
  }
  EXPECT_TRUE(reopened);
}

TEST_F(TurnstileCapacity, HintsThatWereLostHideNothing) {
  Subject subject(*device_, 16 * mebibyte, 7);
  constexpr std::size_t size = 1024;
  const auto forget = [&] {
    subject.memory().write(subject.layout.pool.hint(), 0U);
    subject.memory().write(subject.layout.opened.hint(), 0U);
    subject.memory().write(subject.layout.offered(turnstile::Classes::of(size)).hint(), 0U);
  };
  forget();
  EXPECT_EQ(subject.probe.exhaust(size, crowd), every_block(subject, size));

  std::vector<bench::Block> scattered;
  for (std::size_t index = 0; index < subject.probe.live().size(); index += 500) {
    scattered.push_back(subject.probe.live()[index]);
  }
  subject.probe.free(scattered, crowd);
  forget();
  EXPECT_EQ(subject.probe.exhaust(size, crowd), scattered.size());
}

TEST_F(TurnstileCapacity, RunsPackAcrossSpans) {
  Subject subject(*device_, 2 * mebibyte, 4);
  const std::size_t page = subject.layout.span_bytes / turnstile::span_pages;
  for (const std::size_t pages : {5, 17, 33, 100}) {
    const std::size_t most = subject.block_bytes() / page / pages;
    EXPECT_EQ(subject.probe.allocate(std::vector(most + 3, pages * page), {}), most) << pages;
    subject.audit();
    subject.probe.free_all(crowd);
  }
}

class TurnstileHalfFull : public TurnstileCapacity,
                          public testing::WithParamInterface<bench::SizeRange> {};

TEST_P(TurnstileHalfFull, ChurnGetsNoNull) {
  constexpr std::uint64_t heap = 64 * mebibyte;
  const bench::SizeRange sizes = GetParam();
  // As many blocks as stay under half of the heap, held by at most 1,024 threads.
  const std::uint64_t blocks = heap / 100 * 48 / ((sizes.smallest + sizes.largest) / 2 + 8);
  const std::uint64_t live = simt::divide_up(blocks, 1024);
  const bench::Params params{{"size", sizes},
                             {"threads", blocks / live},
                             {"block", simt::Extent{64}},
                             {"lanes", std::uint64_t{32}},
                             {"heap", heap},
                             {"iterations", 2 * live + 2},
                             {"live", live},
                             {"work", std::uint64_t{0}},
                             {"seed", std::uint64_t{1}}};
  const auto& all = bench::registry();
  const auto backend = std::ranges::find(all.backends, Turnstile::info.name,
                                         [](const auto& each) { return each.info.name; });
  const auto churn = std::ranges::find(all.workloads, "churn", &bench::Workload::name);
  bench::Observer observer;
  const auto found = bench::run_case({&*backend, &*churn, bench::modes.data(), params},
                                     {.samples = 1}, *device_, observer);
  EXPECT_EQ(found.failed_check, std::nullopt);
  EXPECT_EQ(found.failed, 0U);
  EXPECT_LT(found.bytes_asked, 0.5 * heap);
  EXPECT_GT(found.bytes_asked, 0.44 * heap);
}

INSTANTIATE_TEST_SUITE_P(Sizes, TurnstileHalfFull,
                         testing::Values(bench::SizeRange{1793, 1793}, bench::SizeRange{2049, 2049},
                                         bench::SizeRange{16385, 16385}, bench::SizeRange{16, 4096},
                                         bench::SizeRange{16, 16384}, bench::SizeRange{1, 67108}),
                         [](const auto& sizes) {
                           return std::to_string(sizes.param.smallest) + "_" +
                                  std::to_string(sizes.param.largest);
                         });

}  // namespace
}  // namespace gpumalloc::test
