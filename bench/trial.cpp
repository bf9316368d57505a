#include "bench/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "bench/priming.hpp"
#include "simt/kernel.hpp"
#include "simt/range.hpp"

namespace gpumalloc::bench {
namespace {

/// Where a heap and a workload's buffers lie in the caches changes their speed, and differs from
/// run to run. An odd number of large pages, and a part of one for the small buffers.
constexpr std::size_t displacement_step = (std::size_t{14} << 20) + (std::size_t{132} << 10);

RequestShape request_shape_of(const Case& spec) {
  const Params& params = spec.params;
  if (spec.workload->request_shape != nullptr) return spec.workload->request_shape(params);
  return {param(params, "threads"), param<std::uint32_t>(params, "lanes"),
          Sizes(params.at("size"), 0).range()};
}

/// The checker sees slices, not the requests that they were cut from, so in a group mode any slice
/// may lie in the built-in heap if some request may.
Bounds slice_bounds(Bounds bounds, Grouping grouping, const HeapConfig& config) {
  if (grouping != Grouping::thread && config.largest_request > bounds.elsewhere_above) {
    bounds.elsewhere_above = 0;
  }
  return bounds;
}

}  // namespace

Trial::Site::Site(Trial& trial, const HeapConfig& config)
    : guarded_heap(trial.device(), *trial.spec_.backend, config),
      checker(trial.device(), slice_bounds(guarded_heap.bounds(), trial.grouping(), config),
              !trial.is_floor()) {}

Trial::Trial(Rounds& rounds)
    : rounds_(rounds),
      request_shape_(request_shape_of(spec_)),
      sizes_(spec_.workload->request_shape != nullptr ? request_shape_.sizes : params().at("size"),
             param("seed")),
      population_(request_shape_.threads, param<simt::Extent>("block"), request_shape_.lanes,
                  request_shape_.sizes, param("seed")),
      shape_(simt::cover(request_shape_.threads, param<simt::Extent>("block"))),
      placement_(place(params(), route(), device().info())),
      confinement_(device(), placement_),
      displacement_(memory(), rounds.options().repeat % 5 * displacement_step) {
  if (sizes_.needs_list()) {
    listed_sizes_.emplace(memory(), sizes_.first(population_.members()));
    population_ = population_.with_sizes(listed_sizes_->data());
  }
}

Trial::Site& Trial::site() {
  if (site_ != nullptr) return *site_;
  rounds_.enter_phase("init");
  std::size_t largest = request_shape_.sizes.largest;
  for (const auto& [name, value] : params()) {
    if (const auto* sizes = std::get_if<SizeRange>(&value))
      largest = std::max(largest, sizes->largest);
  }
  if (grouping() != Grouping::thread) {
    largest = simt::round_up(largest, granule_bytes) * population_.group_size(grouping());
  }
  largest = std::max(largest, largest_request_);
  // Now, or it would count as set-up: such a backend takes memory of its own, or another amount.
  const bool fits_spare = !backend().is_external() && backend().builtin_heap_above > 0;
  device().release_spare_memory(fits_spare ? param("heap") : 0);
  site_ = std::make_unique<Site>(
      *this, HeapConfig{param("heap"), population_.requesters(grouping()), largest});
  if (!measurement_.metrics.contains("init_us"))
    rounds_.set_metric("init_us", site_->init_time.count());
  measure_memory();
  if (backend().is_external()) {
    rounds_.set_metric("address_ranges", static_cast<double>(guarded_heap().address_ranges()));
  }
  site_->router = make_router(
      {rounds_, guarded_heap(), population_, shape_, confinement_.granted()}, placement_.launch);
  return *site_;
}

void Trial::warm_up(std::type_index body, const void* args) {
  Router& router = *site().router;
  rounds_.enter_phase(loading_phase);
  device().load(router.kernel(body));
  rounds_.enter_phase("init");
  router.run_empty(body, args);
}

void Trial::reuse_heap() {
  settle();
  guarded_heap().memory().check_guards();
  require_empty_heap();
  rounds_.note_progress();
  guarded_heap().heap().reset();
  site().fallback_so_far = guarded_heap().heap().fallback_requests();
}

void Trial::renew_heap() {
  reuse_heap();
  site_.reset();
  if (backend().needs_untimed_round) prime({});
}

void Trial::require_lone_threads(const std::string& reason) const {
  if (grouping() == Grouping::thread) return;
  throw Unsupported(reason + ", while a group frees together; use per-thread, service or async");
}

void Trial::settle() {
  rounds_.enter_phase(drain_phase);
  guarded_heap().drain();
}

void Trial::measure_memory() {
  rounds_.set_metric("footprint_bytes", static_cast<double>(guarded_heap().footprint()));
  if (const auto bytes = guarded_heap().heap().metadata_bytes()) {
    metadata_bytes_.push_back(static_cast<double>(*bytes));
    rounds_.set_metric("metadata_bytes", metadata_bytes_.back());
    const auto [least, most] = std::ranges::minmax(metadata_bytes_);
    rounds_.set_metric("peak_metadata_bytes", most);
    if (least != most) measurement_.series["metadata_bytes"] = metadata_bytes_;
  }
}

void Trial::require_empty_heap() {
  rounds_.enter_phase("leak check");
  const std::int64_t blocks = site().router->unfreed_blocks();
  const std::optional<std::int64_t> bytes = guarded_heap().live_bytes();
  if (bytes) rounds_.set_metric("leaked_bytes", static_cast<double>(*bytes));
  if (blocks < 0 || bytes.value_or(0) < 0) {
    throw CheckFailed("more came back to the heap than it had handed out");
  }
  if (blocks > 0) {
    throw Leaked(fmt::format("{} blocks that the service handed out never came back", blocks));
  }
  if (bytes.value_or(0) > 0) {
    throw Leaked(
        fmt::format("{} B are still in use after every block was freed", bytes.value_or(0)));
  }
}

void Trial::declare(Demand demand) {
  // A member whose size is zero asks for nothing, and a group of them makes no call.
  std::uint64_t members = 0;
  std::uint64_t requesters = 0;
  double bytes = 0;
  std::optional<std::uint32_t> last_requester;
  const std::uint32_t end = std::min(population_.members(), demand.first_members);
  for (std::uint32_t member = 0; member < end; ++member) {
    const std::size_t size = sizes_.at(member);
    if (size == 0) continue;
    const std::uint32_t requester = population_.requester_of(member, spec_.mode->grouping);
    requesters += std::exchange(last_requester, requester) != requester ? 1 : 0;
    members += 1;
    bytes += static_cast<double>(simt::round_up(size, granule_bytes));
  }
  if (members == 0) throw Unsupported("every thread's size is 0, so nothing would be allocated");
  measurement_.requests = requesters * demand.requests;
  thread_requests_ = members * demand.requests;
  const bool reuses = spec_.backend->info.reuses_memory;
  measurement_.bytes_asked = bytes * static_cast<double>(reuses ? demand.held : demand.requests);
}

void Trial::prime(Demand demand) {
  const GuardedHeap& heap = guarded_heap();
  rounds_.enter_phase("untimed round");
  const simt::Buffer<void*> blocks(memory(), population_.members() * demand.held);
  const simt::Kernel& kernel = spec_.backend->kernels.at({typeid(Priming), spec_.mode->grouping});
  for (const bool frees : {false, true}) {
    const Priming::Args args{blocks.data(), demand.held, frees};
    heap.run(kernel, shape_, &population_, &args);
  }
  site().fallback_so_far = guarded_heap().heap().fallback_requests();
}

simt::Timing Trial::launch(const std::string& phase, std::type_index body, const void* args,
                           const std::size_t* sizes) {
  Router& router = *site().router;
  rounds_.enter_phase(phase);
  const simt::ProfilerRange range(phase);
  return router.time(body, sizes != nullptr ? population_.with_sizes(sizes) : population_, args);
}

void Trial::record(std::type_index body, simt::Timing timing) {
  rounds_.record(timing, site().router->kernel(body));
  if (rounds_.warm_count() <= 1) measure_memory();
}

void Trial::check(const BlockList& blocks) {
  const simt::ProfilerRange range("check");
  // Before the next phase runs and takes the blame.
  if (is_cold_round()) guarded_heap().memory().check_guards();
  checker().stamp(blocks);
}

Findings Trial::collect() {
  const Findings found = checker().collect();
  measurement_.failed = std::max(measurement_.failed, found.failed_requests);
  const std::uint64_t before =
      std::exchange(site().fallback_so_far, guarded_heap().heap().fallback_requests());
  measurement_.fallback = std::max(measurement_.fallback, site().fallback_so_far - before);
  return found;
}

void Trial::close_round() {
  if (!std::exchange(round_is_open_, false)) return;
  const std::uint64_t failed_before = measurement_.failed;
  const Findings found = collect();
  for (const auto& [phase, calls] : calls_per_request_) {
    rounds_.count_served(phase,
                         calls * static_cast<double>(measurement_.requests - found.failed_requests),
                         calls * static_cast<double>(thread_requests_ - found.unserved_threads));
  }
  if (!is_cold_round()) return;
  // For such a backend the whole of this round is untimed, whatever the workload asks for.
  if (backend().needs_untimed_round) measurement_.failed = failed_before;
  guarded_heap().memory().check_guards();
}

bool Trial::next_round() {
  close_round();
  if (!rounds_.next()) return false;
  guarded_heap().heap().reset();
  round_is_open_ = true;
  return true;
}

void Trial::finish() {
  if (spec_.backend->drain && !measurement_.phases.empty()) {
    // The servers' deferred work does not belong on the application's SMs.
    if (route() != Route::direct) rounds_.device().confine({});
    rounds_.enter_phase(drain_phase);
    const simt::ProfilerRange range(drain_phase);
    if (const auto timing = guarded_heap().drain()) rounds_.record_once(*timing);
  } else if (spec_.backend->drain) {
    settle();
  }
  guarded_heap().memory().check_guards();
  measure_memory();
  site().router->report();
  require_empty_heap();
}

}  // namespace gpumalloc::bench
