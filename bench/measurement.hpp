#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace gpumalloc::bench {

/// Deferred work, which runs once, and which the floor never has.
inline constexpr const char* drain_phase = "drain";

/// The driver may compile kernels from PTX now, which no limit on a round is meant to cover.
inline constexpr const char* loading_phase = "loading";

struct Phase {
  std::string name;
  std::optional<double> cold_us;   ///< The first round on a new heap. `drain` has none.
  std::vector<double> samples_us;  ///< The warm rounds, in order. Empty if the case ended early.
  std::optional<unsigned> registers;
  std::optional<std::uint64_t> local_bytes;
  std::optional<std::uint64_t> threads_per_sm;  ///< That can be resident together.
  std::optional<double> drift;                  ///< As `drift_of` gives it, unless that is zero.
  /// Mallocs and frees that were served, and the threads that they served: the mean of the warm
  /// rounds. Zero where the phase makes no requests, and so has no rate.
  double requests_served = 0;
  double threads_served = 0;
};

/// What a case found. Only the driver turns it into a status.
struct Measurement {
  std::uint64_t requests = 0;  ///< Calls of the allocator's malloc in one round.
  std::uint64_t failed = 0;    ///< The most that got null in any round.
  std::uint64_t fallback = 0;  ///< The most that went to a fallback heap in any round.
  /// The most that the workload tries to hold at once, each request rounded to 16 bytes. For a
  /// backend that never reuses memory, all that a round asks for.
  double bytes_asked = 0;
  std::vector<Phase> phases;
  std::map<std::string, double> metrics;
  std::map<std::string, std::vector<double>> series;
  /// The first bad block or the leak, with its phase. If set, `phases` is empty.
  std::optional<std::string> failed_check;
  bool leaked = false;  ///< That check found a leak.
  /// Something that a reader of the times must know; usually empty.
  std::string caveat;
};

/// The case lies outside a declared limit, which the message names.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Told of progress as it happens, so that a crash or a hang does not take it along.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// Called a few times in every round, so it must be cheap.
  virtual void on_phase(std::string_view /*name*/) {}
  /// A round has ended, so the case is not stuck however long it has taken in all.
  virtual void on_round() {}
  /// Only values that are finite, since JSON has no others.
  virtual void on_metric(std::string_view /*name*/, double /*value*/) {}
};

}  // namespace gpumalloc::bench
