#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpumalloc::bench {

/// A share runs from 0 to 1.
enum class Unit : std::uint8_t { count, bytes, share, s, us, ns };

enum class Better : std::uint8_t { neither, lower, higher };

/// Tables, `compare` and the plots know nothing of a metric but this.
struct Metric {
  std::string name;
  Unit unit = Unit::count;
  std::string label;
  /// Leave it out if the metric describes the case, or is one extreme that no two runs share.
  Better better = Better::neither;
  bool headline = false;  ///< It has a column in the table.

  [[nodiscard]] bool is_time() const { return unit >= Unit::s; }
};

/// Those that a case of any workload may have.
inline std::vector<Metric> common_metrics() {
  std::vector<Metric> metrics{
      {"init_us", Unit::us, "time to make the heap"},
      {"footprint_bytes", Unit::bytes, "device memory taken"},
      {"metadata_bytes", Unit::bytes, "metadata at the end"},
      {"peak_metadata_bytes", Unit::bytes, "most metadata"},
      {"leaked_bytes", Unit::bytes, "in use after the last free"},
      {"address_ranges", Unit::count, "address ranges declared"},
      {"unfreed_blocks", Unit::count, "blocks that the service never had back"},
      {"shared_sms", Unit::count, "SMs that ran several roles"},
      {"sm_clock_mhz", Unit::count, "SM clock in MHz"},
      {"trial_s", Unit::s, "time in kernels and checks"},
      {"wall_s", Unit::s, "time of the whole case"}};
  for (const std::string role : {"app", "manager", "collector"}) {
    metrics.push_back({role + "_sms", Unit::count, "SMs that the " + role + " ran on"});
    metrics.push_back({role + "_sms_granted", Unit::count, "SMs granted to the " + role});
  }
  return metrics;
}

}  // namespace gpumalloc::bench
