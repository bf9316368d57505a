#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bench/measurement.hpp"
#include "bench/registry.hpp"
#include "simt/device.hpp"
#include "simt/range.hpp"

namespace gpumalloc::bench {

/// The rounds of one case, cold and warm, and the measurement that they fill in. It is all that a
/// workload without an allocator is given.
class Rounds {
 public:
  Rounds(const Case& spec, const Sampling& sampling, const RunOptions& options,
         simt::Device& device, Observer& observer);

  [[nodiscard]] const Case& spec() const { return spec_; }
  [[nodiscard]] const RunOptions& options() const { return options_; }
  [[nodiscard]] simt::Device& device() const { return device_; }
  Measurement& measurement() { return measurement_; }

  /// Says whether to run another. The first is the cold one.
  bool next();
  /// Restarts the time limit, as `next` does, after a round that is not sampled.
  void note_progress() { observer_.on_round(); }
  [[nodiscard]] bool is_cold() const { return begun_ == 1; }
  [[nodiscard]] std::uint64_t warm_count() const { return begun_ - 1; }

  /// Names what a failure from here on is blamed on.
  void enter_phase(const std::string& name);
  /// This round's time of the current phase, which `kernel` took.
  void record(simt::Timing timing, const simt::Kernel& kernel);
  /// The mallocs and frees that a phase served in its latest time, and their threads.
  void count_served(const std::string& name, double requests, double threads);
  /// The current phase runs once in the case, and so has one sample and no cold time.
  void record_once(simt::Timing timing);
  void set_metric(const std::string& name, double value);
  /// One that comes up in every round is said once.
  void add_caveat(std::string caveat);

  Measurement finish();
  /// `flaw` is what a check of the current phase found.
  Measurement fail(const std::string& flaw);

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool has_enough_samples() const;
  void note_warm_up();
  Phase& phase_named(const std::string& name);
  Phase& count_timing(simt::Timing timing);

  const Case& spec_;
  Sampling sampling_;
  RunOptions options_;
  simt::Device& device_;
  Observer& observer_;

  std::vector<Metric> metrics_ = all_metrics({spec_.workload, 1});
  Measurement measurement_;
  std::vector<std::string> caveats_;
  std::string phase_;
  std::optional<simt::ProfilerRange> case_range_;
  std::optional<simt::ProfilerRange> round_range_;
  std::uint64_t begun_ = 0;
  std::uint64_t warm_up_rounds_ = 0;  ///< The first warm ones, whose samples are dropped.
  bool is_warming_up_ = sampling_.warms_up;
  std::uint64_t timings_ = 0;
  std::uint64_t timings_with_launch_ = 0;
  Clock::time_point cold_start_;
  Clock::time_point warm_start_;
};

}  // namespace gpumalloc::bench
