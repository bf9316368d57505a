#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "bench/population.hpp"
#include "tests/support/fixtures.hpp"

// The numbers and the verdict that a case reports.
namespace gpumalloc::testing {
namespace {

using bench::SizeRange;
using ByGrouping = std::array<std::uint64_t, 3>;

/// For one iteration.
struct Counts {
  ByGrouping requests;
  ByGrouping failed;
  ByGrouping threads_served;
};

class Trials : public OnEachExecutor {
 protected:
  void expect_in_every_mode(const char* workload, const bench::Params& params,
                            const Counts& counts) {
    const bool churns = std::string(workload) == "churn";
    const std::uint64_t iterations = churns ? bench::param(params, "iterations") : 1;
    const std::uint64_t calls = churns ? 2 * iterations : 1;
    for (const bench::Mode& mode : bench::modes) {
      SCOPED_TRACE(::testing::Message() << workload << " in " << mode.name);
      const auto kind = static_cast<std::size_t>(mode.grouping);
      const auto found = measure("bump", workload, mode.name, params);
      EXPECT_EQ(found.failed_check.value_or(""), "");
      EXPECT_EQ(found.requests, counts.requests.at(kind) * iterations);
      EXPECT_EQ(found.failed, counts.failed.at(kind) * iterations);
      EXPECT_EQ(found.fallback, 0U);
      EXPECT_EQ(found.phases.size(), churns ? 1U : 2U);
      for (const bench::Phase& phase : found.phases) {
        EXPECT_EQ(phase.requests_served,
                  (counts.requests.at(kind) - counts.failed.at(kind)) * calls);
        EXPECT_EQ(phase.threads_served, counts.threads_served.at(kind) * calls);
      }
    }
  }

  void expect_everywhere(const bench::Params& params, const Counts& counts) {
    expect_in_every_mode("alloc-free", params, counts);
    expect_in_every_mode("churn", params, counts);
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Trials);

TEST_P(Trials, CountOneRequestForEachThreadWarpOrBlock) {
  expect_everywhere({{"iterations", 3U}}, {{256, 8, 4}, {}, {256, 256, 256}});
}

TEST_P(Trials, CountIdleLanesAndPartialBlocksOut) {
  // Four blocks with warps of 32, 32 and 8 threads, and a fifth with 12 threads.
  expect_everywhere({{"threads", 300U},
                     {"block", simt::Extent{72}},
                     {"lanes", 10U},
                     {"iterations", 4U},
                     {"live", 3U}},
                    {{122, 13, 5}, {}, {122, 122, 122}});
}

TEST_P(Trials, RefuseACaseThatMakesNoRequest) {
  for (const char* workload : {"alloc-free", "churn", "output"}) {
    for (const char* backend : {"floor", "bump"}) {
      EXPECT_THROW(measure(backend, workload, "per-thread", {{"size", SizeRange{0, 0}}}),
                   bench::Unsupported);
    }
  }
}

TEST_P(Trials, CountOnlyGroupsInWhichSomebodyAsks) {
  const bench::Population population(1024, {64}, 1, {0, 1}, 1);
  std::uint64_t askers = 0;
  std::set<std::uint32_t> blocks;
  for (std::uint32_t warp = 0; warp < 32; ++warp) {
    if (population.size_of(warp) == 0) continue;
    ++askers;
    blocks.insert(warp / 2);
  }
  ASSERT_LT(blocks.size(), 16U);
  ASSERT_GT(askers, blocks.size());
  expect_everywhere(
      {{"size", SizeRange{0, 1}}, {"threads", 1024U}, {"lanes", 1U}, {"iterations", 2U}},
      {{askers, askers, blocks.size()}, {}, {askers, askers, askers}});
}

TEST_P(Trials, CountNullsByCallAndLeaveThemOutOfTheRates) {
  // The counter takes 256 B of the heap, so one request fewer fits than 1 MiB would hold.
  expect_everywhere(
      {{"size", SizeRange{4096, 4096}}, {"threads", 512U}, {"heap", mebibyte}, {"iterations", 1U}},
      {{512, 16, 8}, {512 - 255, 16 - 7, 8 - 3}, {255, 7 * 32, 3 * 64}});
}

TEST_P(Trials, KeepTheColdRoundApartFromTheSamples) {
  for (const char* workload : {"alloc-free", "churn"}) {
    const auto found = measure("bump", workload, "per-thread", {}, {.samples = 7});
    ASSERT_FALSE(found.phases.empty());
    for (const bench::Phase& phase : found.phases) {
      EXPECT_GT(phase.cold_us.value_or(0), 0) << phase.name;
      EXPECT_EQ(phase.samples_us.size(), 7U) << phase.name;
      EXPECT_EQ(phase.registers.has_value(), !on_cpu()) << phase.name;
    }
  }
}

TEST_P(Trials, StopOnNoiseOrOnTime) {
  const auto samples = [&](const bench::Sampling& sampling) {
    return measure("bump", "alloc-free", "per-thread", {}, sampling).phases.at(0).samples_us.size();
  };
  EXPECT_EQ(samples({.max_noise = 1e9, .max_seconds = 60}), 20U);
  EXPECT_EQ(samples({.max_noise = 0, .max_seconds = 0}), 1U);
}

TEST_P(Trials, ReportTheMemoryAskedForAndTaken) {
  const bench::Params params{{"size", SizeRange{17, 17}}, {"iterations", 5U}, {"live", 2U}};
  const auto never_reuses = measure("bump", "churn", "per-thread", params);
  EXPECT_EQ(never_reuses.bytes_asked, 256 * 32 * 5);
  EXPECT_EQ(never_reuses.metrics.at("footprint_bytes"), 16 * mebibyte);
  EXPECT_EQ(never_reuses.metrics.at("metadata_bytes"), 256);
  EXPECT_EQ(measure("floor", "churn", "per-thread", params).bytes_asked, 256 * 32 * 2);
}

TEST_P(Trials, DoNotJudgeAFloorWhoseThreadsShareAddresses) {
  const bench::Params params{{"size", SizeRange{16384, 16384}}, {"heap", mebibyte}};
  for (const char* workload : {"alloc-free", "churn"}) {
    const auto found = measure("floor", workload, "per-thread", params);
    EXPECT_EQ(found.failed_check.value_or(""), "") << workload;
    EXPECT_EQ(found.failed, 0U) << workload;
  }
}

/// Its nth timed kernel takes n µs, and the seventh includes its launch.
class CountingClock final : public simt::Device {
 public:
  explicit CountingClock(simt::Device& real) : real_(real) {}

  [[nodiscard]] const simt::DeviceInfo& info() const override { return real_.info(); }
  simt::Memory& memory() override { return real_.memory(); }
  void set_schedule(const simt::Schedule& schedule) override { real_.set_schedule(schedule); }
  std::optional<simt::KernelResources> load(const simt::Kernel& kernel) override {
    return real_.load(kernel);
  }
  unsigned resident_blocks(const simt::Kernel& kernel, simt::Extent block) override {
    return real_.resident_blocks(kernel, block);
  }
  void launch(simt::Stream stream, const simt::Kernel& kernel, simt::Shape shape,
              simt::Arguments arguments) override {
    real_.launch(stream, kernel, shape, arguments);
  }
  void synchronize(simt::Stream stream) override { real_.synchronize(stream); }

  simt::Timing time(const simt::Kernel& kernel, simt::Shape shape,
                    simt::Arguments arguments) override {
    real_.time(kernel, shape, arguments);
    ++timed_;
    return {static_cast<double>(timed_), timed_ == 7};
  }

 private:
  simt::Device& real_;
  unsigned timed_ = 0;
};

class Phases : public OnEachExecutor {
 protected:
  using Times = std::vector<double>;

  bench::Measurement count_kernels(const char* workload) {
    CountingClock clock(device());
    bench::Observer observer;
    return bench::run_case(make_case("bump-debr", workload, "per-thread", {}), {.samples = 2},
                           clock, observer);
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Phases);

TEST_P(Phases, EachTimeGoesToItsOwnPhaseAndRound) {
  const auto found = count_kernels("alloc-free");
  ASSERT_EQ(found.phases.size(), 3U);
  EXPECT_EQ(found.phases[0].name, "alloc");
  EXPECT_EQ(found.phases[0].cold_us, 1);
  EXPECT_EQ(found.phases[0].samples_us, (Times{3, 5}));
  EXPECT_EQ(found.phases[1].name, "free");
  EXPECT_EQ(found.phases[1].cold_us, 2);
  EXPECT_EQ(found.phases[1].samples_us, (Times{4, 6}));
  EXPECT_EQ(found.phases[2].samples_us, Times{7});
  EXPECT_EQ(found.caveat, "1 of 7 times include the launch, which blocked the host");
}

TEST_P(Phases, ChurnsCheckedRoundLeavesNoSample) {
  const auto found = count_kernels("churn");
  EXPECT_EQ(found.phases.at(0).cold_us, 1);
  EXPECT_EQ(found.phases.at(0).samples_us, (Times{3, 4}));
  EXPECT_EQ(found.caveat, "");
}

class Checker : public OnEachExecutor {
 protected:
  void expect_caught(const char* backend, const char* workload, const std::string& phase,
                     const std::string& complaint) {
    for (const char* mode : {"per-thread", "per-warp", "async-per-block"}) {
      const auto found = measure(backend, workload, mode, {{"iterations", 2U}});
      const std::string message = found.failed_check.value_or("nothing was found");
      EXPECT_TRUE(message.starts_with(phase)) << mode << ": " << message;
      EXPECT_NE(message.find(complaint), std::string::npos) << mode << ": " << message;
      EXPECT_TRUE(found.phases.empty()) << mode;
    }
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Checker);

TEST_P(Checker, CatchesOverlap) {
  expect_caught("broken-overlap", "alloc-free", "alloc: block ", "overlaps block ");
  // In churn, either the timed round or the checked one may come upon it first.
  const auto found = measure("broken-overlap", "churn", "per-thread", {});
  EXPECT_NE(found.failed_check.value_or("").find("overlaps another"), std::string::npos);
  EXPECT_TRUE(found.phases.empty());
}

TEST_P(Checker, CatchesMisalignment) {
  expect_caught("broken-misalign", "alloc-free", "alloc: block ", "not aligned to 16 bytes");
  expect_caught("broken-misalign", "churn", "check: block ", "not aligned to 16 bytes");
}

TEST_P(Checker, CatchesBlocksOutsideTheHeap) {
  expect_caught("broken-bounds", "alloc-free", "alloc: block ", "is outside the heap");
  expect_caught("broken-bounds", "churn", "churn: ", "wrote outside the heap");
}

TEST_P(Checker, CatchesAWriteOutsideTheHeapInThePhaseThatMadeIt) {
  expect_caught("broken-scribble", "alloc-free", "alloc: ", "at offset 16777316");
  expect_caught("broken-scribble", "churn", "churn: ", "at offset 16777316");
}

}  // namespace
}  // namespace gpumalloc::testing
