#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "bench/checker.hpp"
#include "bench/guarded_heap.hpp"
#include "bench/measurement.hpp"
#include "bench/placement.hpp"
#include "bench/population.hpp"
#include "bench/registry.hpp"
#include "bench/rounds.hpp"
#include "bench/router.hpp"
#include "bench/sizes.hpp"

namespace gpumalloc::bench {

/// What each member of the population does in one round.
struct Demand {
  std::uint64_t requests = 1;
  std::uint64_t held = 1;             ///< The most blocks at once.
  std::uint32_t first_members = ~0U;  ///< Only so many ask.
};

/// One case, as its workload sees it. It owns the heap and the route to it, and counts requests.
///
///     trial.prepare<Body>(demand);
///     while (trial.next_round()) trial.time<Body>("phase", args);
///
/// A workload whose requests depend on its data counts them itself. It calls `load`, `launch` and
/// `collect`, and keeps `rounds()` going.
class Trial {
 public:
  explicit Trial(Rounds& rounds);

  [[nodiscard]] const Params& params() const { return spec_.params; }
  template <class T = std::uint64_t>
  [[nodiscard]] T param(const std::string& name) const {
    return bench::param<T>(params(), name);
  }
  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] const Sizes& sizes() const { return sizes_; }
  [[nodiscard]] const AllocatorInfo& backend() const { return spec_.backend->info; }
  [[nodiscard]] Grouping grouping() const { return spec_.mode->grouping; }
  [[nodiscard]] Route route() const { return spec_.mode->route; }
  [[nodiscard]] bool is_floor() const { return spec_.backend->info.is_floor; }
  [[nodiscard]] simt::Memory& memory() const { return rounds_.device().memory(); }
  [[nodiscard]] simt::Device& device() const { return rounds_.device(); }
  [[nodiscard]] Rounds& rounds() const { return rounds_; }
  [[nodiscard]] simt::Shape shape() const { return shape_; }
  GuardedHeap& guarded_heap() { return site().guarded_heap; }
  Checker& checker() { return site().checker; }

  /// For a workload whose options do not say how large a request may be. Call it before the heap is
  /// first used.
  void expect_requests_up_to(std::size_t bytes) { largest_request_ = bytes; }

  /// Throws Unsupported in a group mode, giving `reason`.
  void require_lone_threads(const std::string& reason) const;

  /// Runs each kernel once with nobody taking part, so that loading is no part of the cold round.
  template <class... Bodies>
  void load(Demand demand = {}) {
    (warm_up<Bodies>(), ...);
    if (spec_.backend->info.needs_untimed_round) prime(demand);
  }

  /// The same, for a workload in which every member makes the same requests in every round.
  template <class... Bodies>
  void prepare(Demand demand) {
    declare(demand);
    load<Bodies...>(demand);
  }

  /// Ends the round before, and says whether to run another. The first is the cold one.
  bool next_round();
  [[nodiscard]] bool is_cold_round() const { return rounds_.is_cold(); }

  /// `Body::calls_per_request` is 1 if it only allocates or only frees, and 2 if it does both.
  template <class Body>
  void time(const std::string& phase, const typename Body::Args& args,
            const std::size_t* sizes = nullptr) {
    record<Body>(launch<Body>(phase, args, sizes));
    calls_per_request_[phase] = Body::calls_per_request;
  }

  /// A whole round that leaves no sample, run at the end of a timed one.
  template <class Body>
  void run_untimed_round(const std::string& phase, const typename Body::Args& args) {
    close_round();
    rounds_.note_progress();
    guarded_heap().heap().reset();
    launch<Body>(phase, args);
    collect();
  }

  /// Runs a body by the case's route, and records nothing. `sizes` replaces the members' own.
  template <class Body>
  simt::Timing launch(const std::string& phase, const typename Body::Args& args,
                      const std::size_t* sizes = nullptr) {
    return launch(phase, typeid(Body), &args, sizes);
  }

  /// This round's time of the phase last launched.
  template <class Body>
  void record(simt::Timing timing) {
    record(typeid(Body), timing);
  }

  /// What kernels have found since the last call, which counts as one round's nulls and fallbacks.
  /// Throws CheckFailed.
  Findings collect();

  /// Finishes what the backend has deferred, untimed.
  void settle();

  /// Every block must have been freed, or it throws Leaked. A backend that never reuses memory
  /// forgets them; any other keeps its heap, since not all can make another.
  void reuse_heap();
  /// The same, with a new heap, for a backend that is not `made_once`. Whatever `guarded_heap` and
  /// `checker` have returned is void afterwards.
  void renew_heap();

  /// Between timed phases.
  void check(const BlockList& blocks);

  /// After the last round, when every block has been freed. Throws Leaked.
  void finish();

 private:
  /// A heap, and all that depends on where it lies.
  struct Site {
    Site(Trial& trial, const HeapConfig& config);

    std::chrono::steady_clock::time_point created = std::chrono::steady_clock::now();
    GuardedHeap guarded_heap;
    std::chrono::duration<double, std::micro> init_time =
        std::chrono::steady_clock::now() - created;
    Checker checker;
    std::unique_ptr<Router> router;
    std::uint64_t fallback_so_far = 0;
  };

  template <class Body>
  void warm_up() {
    const typename Body::Args args{};
    warm_up(typeid(Body), &args);
  }

  /// The heap is made when it is first needed.
  Site& site();
  void warm_up(std::type_index body, const void* args);
  void declare(Demand demand);
  void prime(Demand demand);
  simt::Timing launch(const std::string& phase, std::type_index body, const void* args,
                      const std::size_t* sizes);
  void record(std::type_index body, simt::Timing timing);
  void close_round();
  void measure_memory();
  void require_empty_heap();

  Rounds& rounds_;
  const Case& spec_ = rounds_.spec();
  Measurement& measurement_ = rounds_.measurement();
  RequestShape request_shape_;
  Sizes sizes_;
  std::optional<simt::Buffer<std::size_t>> listed_sizes_;
  Population population_;
  simt::Shape shape_;
  Placement placement_;
  Confinement confinement_;
  simt::Buffer<std::byte> displacement_;
  std::size_t largest_request_ = 0;
  std::unique_ptr<Site> site_;

  std::map<std::string, unsigned> calls_per_request_;  ///< By phase.
  std::uint64_t thread_requests_ = 0;                  ///< In one round.
  bool round_is_open_ = false;
  std::vector<double> metadata_bytes_;
};

}  // namespace gpumalloc::bench
