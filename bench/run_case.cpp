#include <fmt/format.h>

#include <algorithm>

#include "bench/registry.hpp"
#include "bench/rounds.hpp"
#include "bench/trial.hpp"

namespace gpumalloc::bench {

const Backend& no_backend() {
  static const Backend none{
      .info = {.name = "none", .origin = origin::baseline, .runs_on_cpu = true}};
  return none;
}

std::vector<Metric> all_metrics(std::span<const Workload> workloads) {
  std::vector<Metric> all = common_metrics();
  for (const Workload& workload : workloads) {
    for (const Metric& metric : workload.metrics) {
      if (std::ranges::count(all, metric.name, &Metric::name) == 0) all.push_back(metric);
    }
  }
  return all;
}

Measurement run_case(const Case& spec, const Sampling& sampling, simt::Device& device,
                     Observer& observer, const RunOptions& options) {
  device.set_schedule({.seed = param(spec.params, "seed")});
  Rounds rounds(spec, sampling, options, device, observer);
  try {
    if (spec.workload->uses_allocator()) {
      Trial trial(rounds);
      spec.workload->run(trial);
      trial.finish();
    } else {
      device.release_spare_memory(0);
      spec.workload->run_without_allocator(rounds);
    }
    return rounds.finish();
  } catch (const Leaked& failure) {
    rounds.measurement().leaked = true;
    return rounds.fail(failure.what());
  } catch (const CheckFailed& failure) {
    return rounds.fail(failure.what());
  } catch (const service::NeverMet& failure) {
    throw Unsupported(fmt::format("{}; or use --launch fused", failure.what()));
  }
}

}  // namespace gpumalloc::bench
