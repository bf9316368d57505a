#include "bench/trial.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "bench/priming.hpp"
#include "simt/kernel.hpp"
#include "simt/range.hpp"

namespace gpumalloc::bench {
namespace {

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

}  // namespace

Trial::Trial(Rounds& rounds)
    : rounds_(rounds),
      population_(make_population(spec_.params)),
      shape_(
          simt::cover(param(spec_.params, "threads"), param<simt::Extent>(spec_.params, "block"))),
      placement_(place(spec_.params, route(), rounds.device().info())),
      confinement_(rounds.device(), placement_),
      rig_(rounds.device(), *spec_.backend, make_heap_config(spec_, population_)),
      checker_(rounds.device(), slice_bounds(rig_.bounds(), spec_, population_), !is_floor()) {
  rounds_.set_metric("init_us", std::chrono::duration<double, std::micro>(init_time_).count());
  measure_memory();
  if (spec_.backend->info.is_external()) {
    rounds_.set_metric("address_ranges", static_cast<double>(rig_.address_ranges()));
  }
  router_ = make_router({rounds_, rig_.heap(), population_, shape_}, placement_.launch,
                        confinement_.granted());
}

void Trial::measure_memory() {
  rounds_.set_metric("footprint_bytes", static_cast<double>(rig_.footprint()));
  if (const auto bytes = rig_.heap().metadata_bytes()) {
    metadata_bytes_.push_back(static_cast<double>(*bytes));
    rounds_.set_metric("metadata_bytes", metadata_bytes_.back());
    const auto [least, most] = std::ranges::minmax(metadata_bytes_);
    rounds_.set_metric("peak_metadata_bytes", most);
    if (least != most) measurement_.series["metadata_bytes"] = metadata_bytes_;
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

void Trial::prime(Demand demand) {
  rounds_.enter_phase("untimed round");
  const simt::Buffer<void*> blocks(memory(), population_.members() * demand.held);
  const simt::Kernel& kernel = spec_.backend->kernels.at({typeid(Priming), spec_.mode->grouping});
  for (const bool frees : {false, true}) {
    const Priming::Args args{blocks.data(), demand.held, frees};
    rounds_.device().launch(simt::Stream::main, kernel, shape_,
                            std::array<const void*, 3>{rig_.heap().handle(), &population_, &args});
    rounds_.device().synchronize(simt::Stream::main);
  }
  fallback_so_far_ = rig_.heap().fallback_requests();
}

simt::Timing Trial::launch(const std::string& phase, std::type_index body, const void* args) {
  rounds_.enter_phase(phase);
  const simt::ProfilerRange range(phase);
  return router_->time(body, args);
}

void Trial::record(unsigned calls_per_request, std::type_index body, simt::Timing timing) {
  rounds_.record(timing, router_->kernel(body));
  if (is_cold_round()) calls_per_request_.push_back(calls_per_request);
  if (rounds_.warm_count() <= 1) measure_memory();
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

bool Trial::next_round() {
  close_round();
  if (!rounds_.next()) return false;
  rig_.heap().reset();
  round_is_open_ = true;
  return true;
}

void Trial::finish() {
  const auto warm_rounds = static_cast<double>(rounds_.warm_count());
  for (std::size_t index = 0; index < calls_per_request_.size(); ++index) {
    Phase& phase = measurement_.phases[index];
    phase.requests_served = warm_requests_served_ / warm_rounds * calls_per_request_[index];
    phase.threads_served = warm_threads_served_ / warm_rounds * calls_per_request_[index];
  }
  if (spec_.backend->drain) {
    // The servers' deferred work does not belong on the application's SMs.
    if (route() != Route::direct) rounds_.device().confine({});
    rounds_.enter_phase("drain");
    const simt::ProfilerRange range("drain");
    if (const auto timing = rig_.drain()) rounds_.record_once(*timing);
  }
  rig_.memory().check_guards();
  measure_memory();
  router_->report();
}

}  // namespace gpumalloc::bench
