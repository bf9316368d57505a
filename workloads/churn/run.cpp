#include <algorithm>

#include "bench/trial.hpp"
#include "workloads/churn/kernels.hpp"

namespace gpumalloc::workloads {
namespace {

/// One thread writes and reads all of its blocks, which for large ones could outlast the time
/// limit of a case whose timed rounds take microseconds.
Churn::Plan shortened_for_check(Churn::Plan plan, std::uint64_t largest) {
  constexpr std::uint64_t bytes_per_thread = 16 << 20;
  plan.iterations = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(plan.iterations, plan.live + 1 + bytes_per_thread / largest));
  return plan;
}

void run_churn(bench::Trial& trial) {
  const auto iterations = trial.param<std::uint32_t>("iterations");
  const auto live = trial.param<std::uint32_t>("live");
  const auto work = trial.param<std::uint32_t>("work");
  const std::uint32_t members = trial.population().members();
  const simt::Buffer<void*> held(trial.memory(), std::size_t{live - 1} * members);
  const Churn::Plan plan{iterations,
                         live,
                         work,
                         trial.route() == bench::Route::futures,
                         members,
                         held.data(),
                         trial.checker().bounds(),
                         trial.checker().findings()};

  trial.prepare<Churn::Timed, Churn::Checked>({iterations, live});
  while (trial.next_round()) {
    trial.time<Churn::Timed>("churn", plan);
    if (trial.is_cold_round() && !trial.is_floor()) {
      trial.run_untimed_round<Churn::Checked>(
          "check", shortened_for_check(plan, trial.sizes().range().largest));
    }
  }
}

}  // namespace

bench::Workload Churn::describe() {
  using bench::OptionKind;
  auto options = bench::request_options();
  options.insert(options.end(),
                 {{"iterations", 0, OptionKind::count,
                   "Blocks that each thread allocates in a round", "32", "32", 1, 1U << 30},
                  {"live", 0, OptionKind::count, "Blocks that each thread holds at once", "1", "1",
                   1, 1U << 20},
                  bench::work_option()});
  return {.name = "churn",
          .description = "allocate, write, read and free, over and over in one kernel",
          .options = bench::with_placement(options, /*fusable=*/true),
          .has_floor = true,
          .run = &run_churn,
          .limit_params = [](bench::Params& params) {
            bench::limit_param(params, "live", bench::param(params, "iterations"));
          }};
}

}  // namespace gpumalloc::workloads
