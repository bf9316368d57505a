#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <typeindex>
#include <vector>

#include "bench/checker.hpp"
#include "bench/measurement.hpp"
#include "bench/placement.hpp"
#include "bench/population.hpp"
#include "bench/registry.hpp"
#include "bench/rig.hpp"
#include "bench/rounds.hpp"
#include "bench/router.hpp"

namespace gpumalloc::bench {

/// What each member of the population does in one round.
struct Demand {
  std::uint64_t requests = 1;
  std::uint64_t held = 1;  ///< The most blocks at once.
};

/// One case, as its workload sees it. It owns the heap and the route to it, and counts requests.
///
///     trial.prepare<Body>(demand);
///     while (trial.next_round()) trial.time<Body>("phase", args);
class Trial {
 public:
  explicit Trial(Rounds& rounds);

  [[nodiscard]] const Params& params() const { return spec_.params; }
  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] Route route() const { return spec_.mode->route; }
  [[nodiscard]] bool is_floor() const { return spec_.backend->info.is_floor; }
  [[nodiscard]] simt::Memory& memory() const { return rounds_.device().memory(); }
  Checker& checker() { return checker_; }

  /// Runs each kernel once with nobody taking part, so that loading is no part of the cold round.
  template <class... Bodies>
  void prepare(Demand demand) {
    declare(demand);
    (warm_up<Bodies>(), ...);
    if (spec_.backend->info.needs_untimed_round) prime(demand);
  }

  /// Ends the round before, and says whether to run another. The first is the cold one.
  bool next_round();
  [[nodiscard]] bool is_cold_round() const { return rounds_.is_cold(); }

  /// `Body::calls_per_request` is 1 if it only allocates or only frees, and 2 if it does both.
  template <class Body>
  void time(const std::string& phase, const typename Body::Args& args) {
    record(Body::calls_per_request, typeid(Body), launch(phase, typeid(Body), &args));
  }

  /// A whole round that leaves no sample, run at the end of a timed one.
  template <class Body>
  void run_untimed_round(const std::string& phase, const typename Body::Args& args) {
    close_round();
    rig_.heap().reset();
    launch(phase, typeid(Body), &args);
    count_round();
  }

  /// Between timed phases.
  void check(const BlockList& blocks);

  /// After the last round.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  template <class Body>
  void warm_up() {
    const typename Body::Args args{};
    router_->run_empty(typeid(Body), &args);
  }

  void declare(Demand demand);
  void prime(Demand demand);
  simt::Timing launch(const std::string& phase, std::type_index body, const void* args);
  void record(unsigned calls_per_request, std::type_index body, simt::Timing timing);
  void close_round();
  Findings count_round();
  void measure_memory();

  Rounds& rounds_;
  const Case& spec_ = rounds_.spec();
  Measurement& measurement_ = rounds_.measurement();
  Population population_;
  simt::Shape shape_;
  Placement placement_;
  Confinement confinement_;
  Clock::time_point created_ = Clock::now();
  Rig rig_;
  Clock::duration init_time_ = Clock::now() - created_;
  Checker checker_;
  std::unique_ptr<Router> router_;

  std::vector<unsigned> calls_per_request_;  ///< By phase.
  std::uint64_t thread_requests_ = 0;        ///< In one round.
  bool round_is_open_ = false;
  double warm_requests_served_ = 0;
  double warm_threads_served_ = 0;
  std::uint64_t fallback_so_far_ = 0;
  std::vector<double> metadata_bytes_;
};

}  // namespace gpumalloc::bench
