#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "bench/inputs/graphs/graph.hpp"
#include "bench/placement.hpp"
#include "bench/trial.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/named.hpp"
#include "tests/support/random.hpp"
#include "workloads/alloc_free/kernels.hpp"

// Every workload ends with its heap empty, and says so when it does not.
namespace gpumalloc::testing {
namespace {

using ::testing::HasSubstr;

/// Small cases, with a value for the options that they read.
class Dice : public test::Random {
 public:
  using Random::Random;

  bench::Params params(const bench::Backend& backend, const bench::Workload& workload) {
    // A process has one size of built-in heap, and Ouroboros gives it a sixteenth of its own.
    const bool falls_back = backend.info.uses_builtin_heap() && backend.info.builtin_heap_above > 0;
    const bool fills = workload.name == "latency" || workload.expects_nulls;
    const std::uint64_t largest = fills ? std::uint64_t{one_of({4000, 8000})} * (falls_back ? 1 : 4)
                                        : one_of({32, 100, 3000});
    const bool is_mixed = workload.name != "reclaim" && one_of({0, 1}) == 1;
    bench::Params params{
        {"size", bench::SizeRange{is_mixed ? one_of({0, 1}) : largest, largest}},
        {"threads", one_of({1, 7, 33, 65, 100, 131})},
        {"block",
         simt::Extent{workload.name == "particles" ? one_of({32, 96}) : one_of({5, 32, 72, 256})}},
        {"lanes", one_of({1, 3, 17, 32})},
        {"heap", falls_back ? 16 * mebibyte : mebibyte},
        {"seed", (*this)()},
        {"app-sms", "rest"},
        {"iterations", one_of({1, 4})},
        {"live", one_of({1, 3})},
        {"work", one_of({0, 2})},
        {"refill-size", bench::SizeRange{7000, 7000}},
        {"cycles", 1U},
        {"rounds", 2U},
        {"cells", one_of({3, 5})},
        {"density", 70U},
        {"frame-size", 1024U},
        {"graph", bench::rmat_source(one_of({3, 5}))},
        {"batch", 20U},
        {"batches", 2U},
        {"sources", "uniform"},
        {"reclaimer", one_of({0, 1, 2}) == 0 ? "none" : "debr"},
        {"update-percent", one_of({50, 100})},
        {"stall", 0U},
        {"operations", one_of({3, 12})},
        {"keys", one_of({5, 40})},
        {"list-length", 8U},
        {"checkpoint-every", one_of({1, 4})},
        {"fill", one_of({0, 50})},
        {"fill-of", "heap"}};
    if (std::ranges::count(workload.options, "launch", &bench::Option::name) > 0) {
      params["launch"] = one_of({0, 1}) == 0 ? "split" : "fused";
    }
    if (workload.limit_params != nullptr) workload.limit_params(params);
    return params;
  }
};

std::vector<const bench::Workload*> allocating_workloads() {
  std::vector<const bench::Workload*> found;
  for (const bench::Workload& workload : bench::registry().workloads) {
    if (workload.uses_allocator()) found.push_back(&workload);
  }
  return found;
}

class Leaks : public OnEachExecutor {
 protected:
  bench::Measurement run(bench::Case spec) {
    spec.params = bench::resolve_placement(spec.params, spec.mode->route, device().info());
    bench::Observer observer;
    return bench::run_case(spec, {.samples = 1}, device(), observer);
  }

  /// Runs `count` cases that are supported.
  void walk(std::uint64_t seed, unsigned count) {
    std::vector<const bench::Backend*> backends;
    for (const bench::Backend& each : bench::registry().backends) {
      if (!each.info.is_floor && !each.info.name.starts_with("broken-")) backends.push_back(&each);
    }
    const auto workloads = allocating_workloads();
    Dice dice(seed);
    for (unsigned tried = 0; count > 0; ++tried) {
      ASSERT_LT(tried, 10'000U) << "hardly a case is supported";
      bench::Case spec{dice.pick(backends), dice.pick(workloads), &dice.pick(bench::modes), {}};
      spec.params = dice.params(*spec.backend, *spec.workload);
      SCOPED_TRACE(::testing::Message() << "case " << tried << ": " << spec.backend->info.name
                                        << " " << spec.workload->name << " " << spec.mode->name);
      try {
        expect_empty_heap(spec, run(spec));
        --count;
      } catch (const bench::Unsupported&) {
        continue;
      }
    }
  }

  static void expect_empty_heap(const bench::Case& spec, const bench::Measurement& found) {
    ASSERT_EQ(found.failed_check.value_or(""), "");
    const AllocatorInfo& info = spec.backend->info;
    if (info.reuses_memory && info.name != "cuda-malloc") {
      EXPECT_EQ(found.metrics.at("leaked_bytes"), 0);
    }
    if (spec.mode->route != bench::Route::direct) {
      EXPECT_EQ(found.metrics.at("unfreed_blocks"), 0);
    }
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Leaks);

// In parts, so that CTest can run them side by side.
TEST_P(Leaks, NoneInAWalkOfAThousandCasesPart1) { walk(1, 250); }
TEST_P(Leaks, NoneInAWalkOfAThousandCasesPart2) { walk(2, 250); }
TEST_P(Leaks, NoneInAWalkOfAThousandCasesPart3) { walk(3, 250); }
TEST_P(Leaks, NoneInAWalkOfAThousandCasesPart4) { walk(4, 250); }

TEST_P(Leaks, EveryWorkloadFindsOneLostBlock) {
  const bench::Backend& leaky = test::backend_named("broken-leak");
  for (const bench::Workload* workload : allocating_workloads()) {
    for (const std::string_view mode : {"per-thread", "async"}) {
      SCOPED_TRACE(::testing::Message() << workload->name << " " << mode);
      bench::Params params = Dice(1).params(leaky, *workload);
      params.insert_or_assign("size", bench::SizeRange{1024, 1024});
      const auto found = run(
          {&leaky, workload, &*std::ranges::find(bench::modes, mode, &bench::Mode::name), params});
      EXPECT_TRUE(found.leaked);
      EXPECT_THAT(found.failed_check.value_or(""), HasSubstr("B are still in use"));
      EXPECT_TRUE(found.phases.empty());
    }
  }
}

void forget_to_free(bench::Trial& trial) {
  using Alloc = workloads::AllocFree::Alloc;
  const simt::Buffer<void*> blocks(trial.memory(), trial.population().members());
  trial.load<Alloc>();
  trial.launch<Alloc>("alloc", {blocks.data(), trial.checker().findings()});
}

TEST_P(Leaks, EveryBackendThatReusesMemoryCountsWhatIsLive) {
  for (const bench::Backend& each : bench::registry().backends) {
    if (!each.count_live_bytes) continue;
    // Above 8 KiB, blocks take runs of pages, or go to the built-in heap.
    for (const std::uint64_t size : {64, 16384}) {
      bench::Case spec = make_case(each.info.name, "alloc-free", "per-thread",
                                   {{"threads", 10U}, {"size", bench::SizeRange{size, size}}});
      bench::Workload forgetful = *spec.workload;
      forgetful.run = &forget_to_free;
      spec.workload = &forgetful;
      const auto found = run(spec);
      const std::uint64_t header = each.info.name == "bump-debr" ? 16 : 0;
      EXPECT_TRUE(found.leaked) << each.info.name;
      EXPECT_EQ(found.metrics.at("leaked_bytes"), 10 * (size + header)) << each.info.name;
    }
  }
}

TEST_P(Leaks, TheServiceCountsForABackendThatCannot) {
  bench::Case spec = make_case("bump", "alloc-free", "service", {{"threads", 10U}});
  bench::Workload forgetful = *spec.workload;
  forgetful.run = &forget_to_free;
  spec.workload = &forgetful;
  const auto found = run(spec);
  EXPECT_TRUE(found.leaked);
  EXPECT_EQ(found.failed_check,
            "leak check: 10 blocks that the service handed out never came back");
}

}  // namespace
}  // namespace gpumalloc::testing
