#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/cases/identity.hpp"
#include "apps/gpumalloc-bench/stored/json_pieces.hpp"
#include "bench/measurement.hpp"
#include "bench/statistics.hpp"

// Results as a file holds them, which any release may have written. Each run and result keeps its
// `json`, whole and on one line; the other members are copies of what commands look at.
namespace gpumalloc::driver {

inline constexpr int stored_schema = 1;

/// Empty text is unknown.
struct StoredRun {
  std::string json;
  DeviceKind device;
  std::string version;
  std::string commit;
  std::string binary_hash;
  std::string driver;
  std::string toolkit;
  bool stopped_early = false;
};

struct StoredPhase {
  std::string name;
  double median_us = 0;
  std::optional<bench::Interval> ci95_us;
  std::optional<bench::Interval> range_us;  ///< From the quickest sample to the slowest.
  /// Of `floor_ratio`, in the result's `json`. Without that key it is empty, behind the median.
  TextSpan ratio_span;
  /// If set, it is written there.
  std::optional<double> new_floor_ratio;
};

struct StoredResult {
  std::string json;
  /// Written in place of the index at `run_span` in `json`.
  std::size_t run = 0;
  TextSpan run_span;
  CaseIdentity identity;
  /// The files behind params that are digests, by param.
  std::map<std::string, std::string, std::less<>> input_paths;
  std::string origin;
  std::string revision;  ///< Of an outside allocator, if its adapter gave one.
  std::string status;
  std::string message;
  bool used_fallback = false;
  std::vector<StoredPhase> phases;
  std::vector<std::pair<std::string, double>> metrics;

  [[nodiscard]] bool is_ok() const { return status == "ok"; }
  [[nodiscard]] bool is_profiled() const { return message.find("profiled:") != std::string::npos; }
};

struct StoredResults {
  std::vector<StoredRun> runs;
  std::vector<StoredResult> results;
  /// The document's keys that this build does not know, with their JSON.
  std::map<std::string, std::string> other_members;

  [[nodiscard]] bool stopped_early() const {
    return std::ranges::any_of(runs, &StoredRun::stopped_early);
  }
  [[nodiscard]] const DeviceKind& device_of(const StoredResult& result) const {
    return runs.at(result.run).device;
  }
};

}  // namespace gpumalloc::driver
