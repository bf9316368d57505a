#include "bench/placement.hpp"

#include <string>

#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

using bench::Params;
using bench::Route;

simt::DeviceInfo gpu(unsigned sms, unsigned step) {
  return {
      .executor = simt::Executor::gpu, .sms = sms, .sm_groups = {step == 0 ? 0 : sms / step, step}};
}

Params resolved(Params given, Route route, const simt::DeviceInfo& device, bool together = true) {
  given.insert({{"manager-sms", "auto"},
                {"collector-sms", "auto"},
                {"app-sms", "rest"},
                {"blocks-per-sm", "none"},
                {"launch", "auto"},
                {"block", simt::Extent{16, 4}}});
  Params params = bench::resolve_placement(given, route, device, together);
  params.erase("block");
  return params;
}

Params split(std::uint64_t manager, std::uint64_t collector, std::uint64_t app,
             const char* launch = "split") {
  return {
      {"manager-sms", manager}, {"collector-sms", collector}, {"app-sms", app}, {"launch", launch}};
}

std::string refusal(const Params& given, Route route, const simt::DeviceInfo& device) {
  try {
    bench::place(resolved(given, route, device), route, device);
  } catch (const bench::Unsupported& reason) {
    return reason.what();
  }
  return "";
}

TEST(Placement, AnyOneRoleTakesTheRest) {
  EXPECT_EQ(resolved({}, Route::futures, gpu(132, 2)), split(8, 8, 116));
  EXPECT_EQ(resolved({{"manager-sms", "rest"}, {"app-sms", 100U}}, Route::waiting, gpu(132, 2)),
            split(24, 8, 100));
  EXPECT_EQ(resolved({{"collector-sms", "rest"}, {"app-sms", 64U}}, Route::waiting, gpu(132, 2)),
            split(8, 60, 64));
  // Only whole groups can be dealt out, and a small GPU keeps half for the application.
  EXPECT_EQ(resolved({}, Route::futures, gpu(15, 2)), split(2, 2, 10));
}

TEST(Placement, ADirectCallKeepsOnlyAnAppSmsInFigures) {
  EXPECT_EQ(resolved({{"manager-sms", 4U}}, Route::direct, gpu(132, 2)), Params{});
  EXPECT_EQ(resolved({{"app-sms", 64U}}, Route::direct, gpu(132, 2)), (Params{{"app-sms", 64U}}));
  EXPECT_EQ(bench::place({{"app-sms", 64U}}, Route::direct, gpu(132, 2)).sms, simt::SmSplit{64});
  EXPECT_EQ(bench::place({{"app-sms", 132U}}, Route::direct, gpu(132, 0)).sms, simt::SmSplit{132});
}

TEST(Placement, BlocksPerSmFollowTheApplicationsSms) {
  const auto threads = [](Params given, Route route) {
    given["blocks-per-sm"] = 3U;
    return bench::param(resolved(given, route, gpu(132, 2)), "threads");
  };
  EXPECT_EQ(threads({}, Route::futures), 3 * 116 * 64);
  EXPECT_EQ(threads({}, Route::direct), 3 * 132 * 64);
  EXPECT_EQ(threads({{"app-sms", 10U}}, Route::direct), 3 * 10 * 64);
}

TEST(Placement, AutoFusesWhereKernelsWouldNotRunTogether) {
  EXPECT_EQ(resolved({}, Route::futures, gpu(132, 2), false), split(8, 8, 116, "fused"));
  EXPECT_EQ(resolved({}, Route::futures, gpu(132, 0)), split(8, 8, 116, "fused"));
  EXPECT_EQ(resolved({{"launch", "split"}}, Route::futures, gpu(132, 2), false), split(8, 8, 116));
}

TEST(Placement, ASplitThatCannotBeHadNamesTheNearestThatCan) {
  const std::string start = "the device has 132 SMs to give, in steps of 2; the nearest split is ";
  EXPECT_EQ(refusal({{"manager-sms", 3U}}, Route::futures, gpu(132, 2)),
            start + "--manager-sms 4 --collector-sms 8 --app-sms 120");
  EXPECT_EQ(refusal({{"manager-sms", 200U}}, Route::futures, gpu(132, 2)),
            start + "--manager-sms 122 --collector-sms 8 --app-sms 2");
  EXPECT_EQ(refusal({{"app-sms", 1U}}, Route::direct, gpu(132, 2)), start + "--app-sms 2");
  EXPECT_EQ(refusal({{"manager-sms", 3U}, {"launch", "fused"}}, Route::futures, gpu(132, 2)), "");
  EXPECT_EQ(refusal({{"launch", "split"}}, Route::futures, gpu(132, 0)),
            "SMs cannot be split without green contexts; use --launch fused");
  EXPECT_EQ(refusal({}, Route::futures, gpu(4, 2)), "this device's SMs cannot be split 3 ways");
}

class Splits : public OnEachExecutor {};
INSTANTIATE_ON_EACH_EXECUTOR(Splits);

TEST_P(Splits, EachRoleRunsOnItsOwnSms) {
  for (const char* launch : {"split", "fused"}) {
    Params params = split(4, 2, 2, launch);
    params["threads"] = 1024U;
    const auto metrics = measure("turnstile", "churn", "async", params).metrics;
    for (const auto& [role, count] : {std::pair{"manager", 4}, {"collector", 2}, {"app", 2}}) {
      EXPECT_EQ(metrics.at(role + std::string("_sms")), count) << launch << ' ' << role;
      EXPECT_EQ(metrics.at(role + std::string("_sms_granted")), count) << launch << ' ' << role;
    }
    EXPECT_EQ(metrics.at("shared_sms"), 0) << launch;
    EXPECT_EQ(metrics.at("unfreed_blocks"), 0) << launch;
  }
}

TEST_P(Splits, SmUsageCountsSmsThatRanAndNotThoseGranted) {
  // The service's kernels sign for themselves, and a GPU may put the one block on another SM in
  // each of their four launches. So more than four SMs are granted there.
  const unsigned granted = on_cpu() ? 4 : 8;
  for (const auto& [mode, most] : {std::pair{"per-thread", 1}, {"service", on_cpu() ? 1 : 4}}) {
    const Params params{{"app-sms", granted}, {"threads", 1U}};
    const auto metrics = measure("turnstile", "alloc-free", mode, params, {.samples = 1}).metrics;
    EXPECT_EQ(metrics.at("app_sms_granted"), granted) << mode;
    EXPECT_GE(metrics.at("app_sms"), 1) << mode;
    EXPECT_LE(metrics.at("app_sms"), most) << mode;
  }
  EXPECT_FALSE(measure("turnstile", "alloc-free", "per-thread", {}).metrics.contains("app_sms"));
}

TEST_P(Splits, AFusedKernelServesEveryBlockOfAnyShapeOnce) {
  for (const simt::Extent block : {simt::Extent{1}, {5, 3, 7}, {1024}}) {
    for (const char* mode : {"async", "service-per-warp", "async-per-block"}) {
      // More blocks than two SMs hold, the last of them partial.
      const std::uint64_t threads = block.count() == 1 ? 70 : 2100;
      Params params = split(1, 1, 2, "fused");
      params.insert({{"block", block}, {"threads", threads}});
      const auto found = measure("bump-debr", "alloc-free", mode, params, {.samples = 1});
      EXPECT_EQ(found.failed_check, std::nullopt) << block.count() << ' ' << mode;
      EXPECT_EQ(found.phases.at(0).threads_served, threads);
      EXPECT_EQ(found.metrics.at("unfreed_blocks"), 0);
    }
  }
}

TEST_P(Splits, AGridBeyondTheResidentCapacityIsServed) {
  for (const char* launch : {"split", "fused"}) {
    Params params = split(2, 2, 2, launch);
    params.insert({{"threads", 7000U}, {"iterations", 1U}});
    const auto found = measure("turnstile", "churn", "async", params, {.samples = 1});
    EXPECT_EQ(found.failed_check, std::nullopt) << launch;
    EXPECT_EQ(found.phases.at(0).requests_served, 2 * 7000) << launch;
  }
}

}  // namespace
}  // namespace gpumalloc::testing
