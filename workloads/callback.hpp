#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "allocators/service/callbacks.hpp"
#include "bench/binding.hpp"
#include "bench/checker.hpp"
#include "bench/rounds.hpp"
#include "bench/work.hpp"
#include "simt/range.hpp"

namespace gpumalloc::workloads {

/// Every thread calls a function on the host again and again, and checks each answer.
struct Callback {
  struct Totals {
    std::uint64_t waited_ns;  ///< From each `post` to the end of its `get`.
    std::uint64_t wrong;
    std::uint64_t unanswered;
    std::uint32_t work_result;  ///< Never read: it keeps the work from being dropped.
  };

  struct Plan {
    std::uint32_t function = 0;
    std::uint32_t threads = 0;
    std::uint32_t iterations = 0;
    std::uint32_t work = 0;
    bool works_while_waiting = false;
    Totals* totals = nullptr;
  };

  /// Every bit of the argument and of the result must arrive.
  SIMT_FN static std::uint64_t answer(std::uint64_t argument) {
    return ~argument * 0x9e3779b97f4a7c15;
  }

  struct Calls {
    SIMT_FN static void run(service::Caller caller, const Plan& plan) {
      if (simt::thread_index() >= plan.threads) return;
      auto result = static_cast<std::uint32_t>(simt::thread_index());
      std::uint64_t waited_ns = 0;
      for (std::uint32_t step = 0; step < plan.iterations; ++step) {
        const std::uint64_t argument = simt::thread_index() << 32 | step;
        const std::uint64_t start = simt::now_ns();
        const auto future = caller.post(plan.function, argument);
        if (plan.works_while_waiting) result = bench::work(result, plan.work);
        const service::CallResult reply = caller.get(future);
        waited_ns += simt::now_ns() - start;
        if (!plan.works_while_waiting) result = bench::work(result, plan.work);

        if (reply.status == service::CallResult::Status::no_answer) {
          simt::fetch_add(&plan.totals->unanswered, 1);
          return;
        }
        if (reply.status != service::CallResult::Status::ok || reply.value != answer(argument)) {
          simt::fetch_add(&plan.totals->wrong, 1);
        }
      }
      simt::fetch_add(&plan.totals->waited_ns, waited_ns);
      if (plan.work != 0) simt::store(&plan.totals->work_result, result);
    }
  };

  using Kernels = bench::Grouped<>;

  /// A template, so that only the unit that calls it compiles the kernel.
  template <class Functor = Calls>
  static bench::Workload describe() {
    using bench::OptionKind;
    return {
        .name = "callback",
        .description = "what it costs a kernel to call a function on the host",
        .options = {{"threads", 't', OptionKind::count, "Threads launched", "1", "1", 1, 1U << 24},
                    bench::block_option(),
                    {"iterations", 0, OptionKind::count, "Calls by each thread in a round", "32",
                     "32", 1, 1U << 30},
                    bench::work_option()},
        .run_without_allocator = &run<Functor>,
        .metrics = {{"round_trip_us", bench::Unit::us, "round trip", {}, true}}};
  }

  template <class Functor>
  static void run(bench::Rounds& rounds) {
    const bench::Case& spec = rounds.spec();
    if (spec.mode->grouping != bench::Grouping::thread) {
      throw bench::Unsupported(
          "calls cannot be summed; use per-thread or service to wait for "
          "each, or async for futures");
    }
    const auto option = [&](const char* name) {
      return static_cast<std::uint32_t>(bench::param(spec.params, name));
    };
    simt::Device& device = rounds.device();
    service::Callbacks callbacks(
        device.mapped_memory(),
        {option("threads"), 1, std::chrono::duration<double>(rounds.options().timeout_seconds)});
    simt::Buffer<Totals> totals(device.memory(), 1);
    const Plan plan{callbacks.add(&answer),
                    option("threads"),
                    option("iterations"),
                    option("work"),
                    spec.mode->route == bench::Route::futures,
                    totals.data()};
    const service::Caller caller = callbacks.caller();
    const simt::Kernel kernel = simt::make_kernel<Functor, service::Caller, Plan>();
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
        rounds.record(device.time(kernel, shape, std::array<const void*, 2>{&caller, &plan}),
                      kernel);
      }
      const Totals found = checked(totals.download().front());
      if (rounds.is_cold()) continue;
      round_trips_us.push_back(static_cast<double>(found.waited_ns) / 1000 /
                               static_cast<double>(calls));
    }
    rounds.set_metric("round_trip_us", bench::summarize(round_trips_us).median);
    bench::Measurement& measurement = rounds.measurement();
    measurement.requests = calls;
    measurement.phases.front().requests_served = static_cast<double>(calls);
    measurement.phases.front().threads_served = static_cast<double>(calls);
  }

 private:
  static Totals checked(const Totals& totals) {
    if (totals.unanswered != 0) throw service::Stalled("the host did not answer a call in time");
    if (totals.wrong != 0) {
      throw bench::CheckFailed(std::to_string(totals.wrong) + " calls got a wrong result");
    }
    return totals;
  }
};

}  // namespace gpumalloc::workloads
