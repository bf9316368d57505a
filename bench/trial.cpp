#include "bench/trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "simt/kernel.hpp"

namespace gpumalloc::bench {
namespace {

double seconds(std::chrono::steady_clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

Population make_population(const Params& params) {
  return {param(params, "threads"), param<simt::Extent>(params, "block"),
          static_cast<unsigned>(param(params, "lanes")), param<SizeRange>(params, "size"),
          param(params, "seed")};
}

HeapConfig make_heap_config(const Case& spec, const Population& population) {
  const Grouping grouping = spec.mode->grouping;
  std::size_t largest = param<SizeRange>(spec.params, "size").largest;
  if (grouping != Grouping::thread) {
    largest = simt::round_up(largest, granule_bytes) * population.group_size(grouping);
  }
  return {param(spec.params, "heap"), population.requesters(grouping), largest};
}

/// The checker sees slices, not the requests that they were cut from, so in a group mode any slice
/// may lie in the built-in heap if some request may.
Bounds slice_bounds(Bounds bounds, const Case& spec, const Population& population) {
  if (spec.mode->grouping != Grouping::thread &&
      make_heap_config(spec, population).largest_request > bounds.elsewhere_above) {
    bounds.elsewhere_above = 0;
  }
  return bounds;
}

/// A block of the largest size fills an SM well enough; a small GPU keeps half of its SMs free.
simt::Shape server_shape(const simt::DeviceInfo& device) {
  if (device.executor == simt::Executor::cpu) return {{2}, {128}};
  return {{std::clamp(device.sms / 4, 1U, 8U)}, {simt::largest_block}};
}

}  // namespace

Trial::Trial(const Case& spec, const Sampling& sampling, simt::Device& device, Observer& observer)
    : spec_(spec),
      sampling_(sampling),
      device_(device),
      observer_(observer),
      population_(make_population(spec.params)),
      shape_(simt::cover(param(spec.params, "threads"), param<simt::Extent>(spec.params, "block"))),
      rig_(device, *spec.backend, make_heap_config(spec, population_)),
      checker_(device, slice_bounds(rig_.bounds(), spec, population_), !is_floor()) {
  set_metric("init_us", seconds(init_time_) * 1e6);
  set_metric("footprint_bytes", static_cast<double>(rig_.footprint()));
  if (const auto bytes = rig_.heap().metadata_bytes()) {
    set_metric("metadata_bytes", static_cast<double>(*bytes));
  }
  if (route() != Route::direct) {
    service_.emplace(device, spec.backend->service, rig_.heap().handle(),
                     service::Config{population_.requesters(spec.mode->grouping), 1,
                                     server_shape(device.info())});
    client_ = service_->client();
  }
}

void Trial::declare(Demand demand) {
  // A member whose size is zero asks for nothing, and a group of them makes no call.
  std::uint64_t members = 0;
  std::uint64_t requesters = 0;
  double bytes = 0;
  std::optional<std::uint32_t> last_requester;
  for (std::uint32_t member = 0, end = population_.members(); member < end; ++member) {
    const std::size_t size = population_.size_of(member);
    if (size == 0) continue;
    const std::uint32_t requester = population_.requester_of(member, spec_.mode->grouping);
    requesters += std::exchange(last_requester, requester) != requester ? 1 : 0;
    members += 1;
    bytes += static_cast<double>(simt::round_up(size, granule_bytes));
  }
  measurement_.requests = requesters * demand.requests;
  thread_requests_ = members * demand.requests;
  const bool reuses = spec_.backend->info.reuses_memory;
  measurement_.bytes_asked = bytes * static_cast<double>(reuses ? demand.held : demand.requests);
}

void Trial::enter_phase(const std::string& name) {
  phase_ = name;
  observer_.on_phase(name);
}

void Trial::set_metric(const std::string& name, double value) {
  measurement_.metrics[name] = value;
  observer_.on_metric(name, value);
}

const simt::Kernel& Trial::kernel(std::type_index body) const {
  const KernelTable& table = client_ ? spec_.workload->service_kernels : spec_.backend->kernels;
  return table.at({body, spec_.mode->grouping});
}

const void* Trial::handle() const { return client_ ? &*client_ : rig_.heap().handle(); }

void Trial::run_empty(std::type_index body, const void* args) {
  const Population nobody;
  const std::array<const void*, 3> arguments{handle(), &nobody, args};
  device_.launch(simt::Stream::main, kernel(body), shape_, arguments);
  device_.synchronize(simt::Stream::main);
}

simt::Timing Trial::launch(const std::string& phase, std::type_index body, const void* args) {
  enter_phase(phase);
  const simt::ProfilerRange range(phase);
  const std::array<const void*, 3> arguments{handle(), &population_, args};
  // The servers run for one phase at a time, so that they are gone while blocks are checked.
  if (service_) service_->start();
  const simt::Timing timing = device_.time(kernel(body), shape_, arguments);
  if (service_) service_->stop();
  return timing;
}

void Trial::record(const std::string& name, unsigned calls_per_request, std::type_index body,
                   simt::Timing timing) {
  ++timings_;
  timings_with_launch_ += timing.includes_launch ? 1 : 0;
  if (!is_cold_round()) {
    std::ranges::find(measurement_.phases, name, &Phase::name)
        ->samples_us.push_back(timing.microseconds);
    return;
  }
  Phase& phase = measurement_.phases.emplace_back();
  phase.name = name;
  phase.cold_us = timing.microseconds;
  if (const auto resources = device_.load(kernel(body))) phase.registers = resources->registers;
  calls_per_request_.push_back(calls_per_request);
}

void Trial::check(const BlockList& blocks) {
  const simt::ProfilerRange range("check");
  // Before the next phase runs and takes the blame.
  if (is_cold_round()) rig_.memory().check_guards();
  checker_.stamp(blocks);
}

Findings Trial::count_round() {
  const Findings found = checker_.collect();
  measurement_.failed = std::max(measurement_.failed, found.failed_requests);
  const std::uint64_t before = std::exchange(fallback_so_far_, rig_.heap().fallback_requests());
  measurement_.fallback = std::max(measurement_.fallback, fallback_so_far_ - before);
  return found;
}

void Trial::close_round() {
  if (!std::exchange(round_is_open_, false)) return;
  const Findings found = count_round();
  if (is_cold_round()) {
    rig_.memory().check_guards();
    return;
  }
  warm_requests_served_ += static_cast<double>(measurement_.requests - found.failed_requests);
  warm_threads_served_ += static_cast<double>(thread_requests_ - found.unserved_threads);
}

bool Trial::has_enough_samples() const {
  const std::uint64_t taken = rounds_ - 1;
  // Sorting all the samples after every one would soon cost more than the kernels.
  std::optional<double> worst_noise;
  if (!sampling_.samples && taken > 0 && taken % 10 == 0) {
    worst_noise = 0;
    for (const Phase& phase : measurement_.phases) {
      const auto noise = summarize(phase.samples_us).noise;
      worst_noise = noise && worst_noise ? std::max(noise, worst_noise) : std::nullopt;
    }
  }
  return sampling_.satisfied(taken, worst_noise, seconds(Clock::now() - warm_start_));
}

bool Trial::next_round() {
  close_round();
  if (rounds_ == 0) cold_start_ = Clock::now();
  if (rounds_ == 1) warm_start_ = Clock::now();
  if (rounds_ > 0 && has_enough_samples()) return false;
  rig_.heap().reset();
  ++rounds_;
  round_is_open_ = true;
  return true;
}

Measurement Trial::finish() {
  const auto warm_rounds = static_cast<double>(rounds_ - 1);
  for (std::size_t index = 0; index < calls_per_request_.size(); ++index) {
    Phase& phase = measurement_.phases[index];
    phase.requests_served = warm_requests_served_ / warm_rounds * calls_per_request_[index];
    phase.threads_served = warm_threads_served_ / warm_rounds * calls_per_request_[index];
  }
  if (spec_.backend->drain) {
    enter_phase("drain");
    const simt::ProfilerRange range("drain");
    Phase& phase = measurement_.phases.emplace_back();
    phase.name = "drain";
    if (const auto timing = rig_.drain()) {
      phase.samples_us = {timing->microseconds};
      ++timings_;
      timings_with_launch_ += timing->includes_launch ? 1 : 0;
    }
  }
  rig_.memory().check_guards();
  set_metric("trial_s", seconds(Clock::now() - cold_start_));
  std::vector<std::string> caveats;
  if (timings_with_launch_ > 0) {
    caveats.push_back(fmt::format("{} of {} times include the launch, which blocked the host",
                                  timings_with_launch_, timings_));
  }
  if (service_ && spec_.backend->drain) {
    caveats.emplace_back("the servers also reclaim just before and after each phase, untimed");
  }
  measurement_.caveat = fmt::format("{}", fmt::join(caveats, "; "));
  return measurement_;
}

Measurement Trial::fail(const CheckFailed& failure) {
  measurement_.phases.clear();
  measurement_.failed_check = fmt::format("{}: {}", phase_, failure.what());
  return measurement_;
}

Measurement run_case(const Case& spec, const Sampling& sampling, simt::Device& device,
                     Observer& observer) {
  // Nsight Compute's filters give a meaning to most punctuation.
  const simt::ProfilerRange range(
      fmt::format("{} {} {}", spec.backend->info.name, spec.workload->name, spec.mode->name));
  observer.on_phase("init");
  device.set_schedule({.seed = param(spec.params, "seed")});
  Trial trial(spec, sampling, device, observer);
  try {
    spec.workload->run(trial);
    return trial.finish();
  } catch (const CheckFailed& failure) {
    return trial.fail(failure);
  } catch (const service::NeverMet& failure) {
    throw Unsupported(failure.what());
  }
}

}  // namespace gpumalloc::bench
