#include "bench/rounds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "bench/sizes.hpp"

namespace gpumalloc::bench {
namespace {

double seconds(std::chrono::steady_clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

/// Nsight Compute's filters give a meaning to most punctuation.
std::string range_name(const Case& spec) {
  std::string name =
      fmt::format("{} {} {}", spec.backend->info.name, spec.workload->name, spec.mode->name);
  if (spec.params.contains("size") &&
      !std::holds_alternative<std::uint64_t>(spec.params.at("size"))) {
    const auto [smallest, largest] = Sizes(spec.params.at("size"), 0).range();
    name += smallest == largest ? fmt::format(" {} B", largest)
                                : fmt::format(" {}-{} B", smallest, largest);
  }
  if (spec.params.contains("threads"))
    name += fmt::format(" {} threads", param(spec.params, "threads"));
  return name;
}

}  // namespace

Rounds::Rounds(const Case& spec, const Sampling& sampling, const RunOptions& options,
               simt::Device& device, Observer& observer)
    : spec_(spec),
      sampling_(options.profile ? Sampling{.samples = sampling.samples.value_or(1)} : sampling),
      options_(options),
      device_(device),
      observer_(observer),
      case_range_(range_name(spec)) {
  enter_phase("init");
}

bool Rounds::next() {
  round_range_.reset();
  if (begun_ == 0 && options_.profile) {
    // A profiler that starts now would miss a range that is open already.
    case_range_.reset();
    device_.set_profiling(true);
    case_range_.emplace(range_name(spec_));
  }
  if (begun_ > 0) note_progress();
  if (begun_ == 0) cold_start_ = Clock::now();
  if (begun_ == 1) warm_start_ = Clock::now();
  if (begun_ > 1 && is_warming_up_) note_warm_up();
  if (begun_ > 0 && has_enough_samples()) return false;
  round_range_.emplace(++begun_ == 1 ? "cold round" : "warm round");
  return true;
}

void Rounds::note_warm_up() {
  // Each process starts at another round, in case the heap goes through a cycle.
  const std::uint64_t most_rounds = 20 + 5 * (options_.repeat % 5);
  constexpr std::chrono::milliseconds longest{20};
  // A round that ends past the time is the first sample, so a slow backend wastes none.
  const bool is_late = Clock::now() - warm_start_ > longest;
  if (!is_late) ++warm_up_rounds_;
  is_warming_up_ = !is_late && warm_up_rounds_ < most_rounds;
}

bool Rounds::has_enough_samples() const {
  const std::uint64_t taken = warm_count() - warm_up_rounds_;
  // Sorting all the samples after every one would soon cost more than the kernels.
  std::optional<double> worst_noise;
  if (!sampling_.samples && taken > 0 && taken % 10 == 0) {
    worst_noise = 0;
    for (const Phase& phase : measurement_.phases) {
      const auto noise =
          summarize(std::span(phase.samples_us).last(taken), device_.info().clock_step_us).noise;
      worst_noise = noise && worst_noise ? std::max(noise, worst_noise) : std::nullopt;
    }
  }
  return sampling_.satisfied(taken, worst_noise, seconds(Clock::now() - warm_start_));
}

void Rounds::enter_phase(const std::string& name) {
  phase_ = name;
  observer_.on_phase(name);
}

Phase& Rounds::phase_named(const std::string& name) {
  const auto known = std::ranges::find(measurement_.phases, name, &Phase::name);
  if (known != measurement_.phases.end()) return *known;
  return measurement_.phases.emplace_back(Phase{.name = name});
}

Phase& Rounds::count_timing(simt::Timing timing) {
  ++timings_;
  timings_with_launch_ += timing.includes_launch ? 1 : 0;
  return phase_named(phase_);
}

void Rounds::record(simt::Timing timing, const simt::Kernel& kernel) {
  Phase& phase = count_timing(timing);
  if (!is_cold()) {
    phase.samples_us.push_back(timing.microseconds);
    return;
  }
  // After an untimed round the heap is no longer new.
  if (!spec_.backend->info.needs_untimed_round) phase.cold_us = timing.microseconds;
  if (const auto resources = device_.load(kernel)) {
    phase.registers = resources->registers;
    phase.local_bytes = resources->local_bytes;
    if (spec_.params.contains("block")) {
      const auto block = param<simt::Extent>(spec_.params, "block");
      phase.threads_per_sm =
          device_.resident_blocks(kernel, block) / device_.info().sms * block.count();
    }
  }
}

void Rounds::count_served(const std::string& name, double requests, double threads) {
  if (is_cold()) return;
  Phase& phase = phase_named(name);
  const auto samples = static_cast<double>(phase.samples_us.size());
  phase.requests_served += (requests - phase.requests_served) / samples;
  phase.threads_served += (threads - phase.threads_served) / samples;
}

void Rounds::record_once(simt::Timing timing) {
  count_timing(timing).samples_us = {timing.microseconds};
}

void Rounds::set_metric(const std::string& name, double value) {
  if (std::ranges::count(metrics_, name, &Metric::name) == 0) {
    throw std::logic_error(fmt::format("the workload does not declare the metric {}", name));
  }
  measurement_.metrics[name] = value;
  if (std::isfinite(value)) observer_.on_metric(name, value);
}

void Rounds::add_caveat(std::string caveat) {
  if (std::ranges::count(caveats_, caveat) == 0) caveats_.push_back(std::move(caveat));
}

Measurement Rounds::finish() {
  set_metric("trial_s", seconds(Clock::now() - cold_start_));
  round_range_.reset();
  case_range_.reset();
  for (Phase& phase : measurement_.phases) {
    std::vector<double>& samples = phase.samples_us;
    if (samples.size() <= warm_up_rounds_ || phase.name == drain_phase) continue;
    // A slow backend has too few samples to show a trend without the rounds before them.
    constexpr std::size_t fewest_for_drift = 12;
    const std::size_t looked_at = std::min(
        samples.size(), std::max<std::size_t>(samples.size() - warm_up_rounds_, fewest_for_drift));
    const double drift = drift_of(std::span(samples).last(looked_at));
    if (drift != 0 && device_.info().executor == simt::Executor::gpu) phase.drift = drift;
    samples.erase(samples.begin(), samples.begin() + static_cast<std::ptrdiff_t>(warm_up_rounds_));
  }
  if (options_.profile) {
    device_.set_profiling(false);
    add_caveat("profiled: the times include the launch, and whatever a profiler adds");
  } else if (timings_with_launch_ > 0) {
    add_caveat(fmt::format("{} of {} times include the launch, which blocked the host",
                           timings_with_launch_, timings_));
  }
  measurement_.caveat = fmt::format("{}", fmt::join(caveats_, "; "));
  return measurement_;
}

Measurement Rounds::fail(const std::string& flaw) {
  if (options_.profile) device_.set_profiling(false);
  measurement_.phases.clear();
  measurement_.failed_check = fmt::format("{}: {}", phase_, flaw);
  return measurement_;
}

}  // namespace gpumalloc::bench
