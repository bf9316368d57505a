#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "allocators/service/callbacks.hpp"
#include "bench/checker.hpp"
#include "bench/rounds.hpp"
#include "simt/range.hpp"
#include "workloads/callback/calls.hpp"
#include "workloads/callback/kernels.hpp"

namespace gpumalloc::workloads {
namespace callback {
namespace {

Totals checked(const Totals& totals) {
  if (totals.unanswered != 0) throw service::Stalled("the host did not answer a call in time");
  if (totals.wrong != 0) {
    throw bench::CheckFailed(std::to_string(totals.wrong) + " calls got a wrong result");
  }
  return totals;
}

void run(bench::Rounds& rounds) {
  const bench::Case& spec = rounds.spec();
  if (spec.mode->grouping != bench::Grouping::thread) {
    throw bench::Unsupported(
        "calls cannot be summed; use per-thread or service to wait for "
        "each, or async for futures");
  }
  const auto threads = bench::param<std::uint32_t>(spec.params, "threads");
  simt::Device& device = rounds.device();
  service::Callbacks callbacks(
      device.mapped_memory(),
      {threads, 1, std::chrono::duration<double>(rounds.options().timeout_seconds)});
  simt::Buffer<Totals> totals(device.memory(), 1);
  const Plan plan{callbacks.add(&answer),
                  threads,
                  bench::param<std::uint32_t>(spec.params, "iterations"),
                  bench::param<std::uint32_t>(spec.params, "work"),
                  spec.mode->route == bench::Route::futures,
                  totals.data()};
  const service::Caller caller = callbacks.caller();
  const simt::Kernel kernel = calls_kernel();
  const simt::Shape shape =
      simt::cover(plan.threads, bench::param<simt::Extent>(spec.params, "block"));
  const std::uint64_t calls = std::uint64_t{plan.threads} * plan.iterations;

  device.run(kernel, shape, caller, Plan{});
  const service::Callbacks::Serving serving(device, callbacks);
  std::vector<double> round_trips_us;
  while (rounds.next()) {
    totals.zero();
    rounds.enter_phase("callback");
    {
      const simt::ProfilerRange range("callback");
      rounds.record(device.time(kernel, shape, std::array<const void*, 2>{&caller, &plan}), kernel);
    }
    const Totals found = checked(totals.download().front());
    if (rounds.is_cold()) continue;
    rounds.count_served("callback", static_cast<double>(calls), static_cast<double>(calls));
    round_trips_us.push_back(static_cast<double>(found.waited_ns) / 1000 /
                             static_cast<double>(calls));
  }
  rounds.set_metric("round_trip_us", bench::summarize(round_trips_us).median);
  rounds.measurement().requests = calls;
}

}  // namespace
}  // namespace callback

bench::Workload Callback::describe() {
  using bench::OptionKind;
  return {
      .name = "callback",
      .description = "what it costs a kernel to call a function on the host",
      .options = {{"threads", 't', OptionKind::count, "Threads launched", "1", "1", 1, 1U << 24},
                  bench::block_option(),
                  {"iterations", 0, OptionKind::count, "Calls by each thread in a round", "32",
                   "32", 1, 1U << 30},
                  bench::work_option()},
      .run_without_allocator = &callback::run,
      .metrics = {{"round_trip_us", bench::Unit::us, "round trip", {}, true}}};
}

}  // namespace gpumalloc::workloads
