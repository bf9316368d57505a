#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "bench/checker.hpp"
#include "simt/bits.hpp"
#include "tests/support/fixtures.hpp"
#include "workloads/output/scan.hpp"
#include "workloads/output/writer.hpp"

namespace gpumalloc::testing {
namespace {

class Output : public OnEachExecutor {
 protected:
  static void expect_both_ways_timed(const bench::Measurement& found) {
    ASSERT_EQ(found.failed_check, std::nullopt);
    EXPECT_EQ(found.failed, 0);
    for (const std::string phase : {"alloc", "write", "free"}) {
      EXPECT_EQ(std::ranges::count(found.phases, phase, &bench::Phase::name), 1);
      EXPECT_GT(found.metrics.at("prefix_sum_" + phase + "_us"), 0);
    }
  }
};

TEST_P(Output, RunsInEveryMode) {
  for (const bench::Mode& mode : bench::modes) {
    SCOPED_TRACE(mode.name);
    expect_both_ways_timed(
        measure("turnstile", "output", mode.name,
                {{"size", bench::SizeRange{0, 100}}, {"threads", 150U}, {"lanes", 20U}}));
  }
}

TEST_P(Output, MayBeEmptyForSomeThreadsButNotForAll) {
  expect_both_ways_timed(
      measure("turnstile", "output", "per-thread", {{"size", bench::SizeRange{0, 1}}}));
  EXPECT_THROW(measure("turnstile", "output", "per-thread", {{"size", bench::SizeRange{0, 0}}}),
               bench::Unsupported);
}

TEST_P(Output, ThePrefixSumHasTheSameBudget) {
  const bench::Measurement found =
      measure("turnstile", "output", "per-thread",
              {{"size", bench::SizeRange{8192, 8192}}, {"heap", mebibyte}});
  EXPECT_EQ(found.failed_check, std::nullopt);
  EXPECT_GT(found.failed, 0);
  EXPECT_FALSE(found.metrics.contains("prefix_sum_alloc_us"));
  EXPECT_EQ(found.caveat, "no prefix sum: its buffer would be larger than the heap");
}

TEST_P(Output, TheCheckNoticesOneWrongByte) {
  const simt::Buffer<std::byte> room(device().memory(), 64);
  const simt::Buffer<void*> pointers(device().memory(),
                                     std::vector<void*>{room.data(), room.data() + 32});
  workloads::output::Writer writer(device(), {2, {2}, 32, {21, 21}, 1}, {{1}, {2}},
                                   pointers.data());
  writer.write();
  EXPECT_NO_THROW(writer.check());
  std::byte* last = room.data() + 32 + 20;
  device().memory().write(last, ~device().memory().read(last));
  EXPECT_THROW(writer.check(), bench::CheckFailed);
}

TEST_P(Output, TheSumLeavesNoGapsAndPassesFourGibibytes) {
  constexpr std::uint32_t members = 5000;
  const bench::Population population(members, {256}, 32, {0, 1U << 22}, 3);
  const auto queue = simt::open_queue(device());
  workloads::output::Scan scan(device(), *queue, population);
  scan.enqueue();
  queue->synchronize();

  std::vector<std::uint64_t> expected{0};
  for (std::uint32_t member = 0; member < members; ++member) {
    expected.push_back(expected.back() + simt::round_up(population.size_of(member), 16));
  }
  std::vector<std::uint64_t> found(expected.size());
  device().memory().download(found.data(), scan.offsets(), found.size() * sizeof(std::uint64_t));
  EXPECT_EQ(found, expected);
  EXPECT_GT(device().memory().read(scan.total()), std::uint64_t{1} << 32);
}

TEST_P(Output, ABadBlockIsCaughtBeforeItIsWritten) {
  for (const char* name : {"broken-overlap", "broken-misalign", "broken-bounds"}) {
    const bench::Measurement found = measure(name, "output", "per-thread", {});
    EXPECT_TRUE(found.failed_check.value_or("").starts_with("alloc: block")) << name;
  }
}

INSTANTIATE_ON_EACH_EXECUTOR(Output);

}  // namespace
}  // namespace gpumalloc::testing
