#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// The axes that were given, as typed, by long option name: `allocator`, `workload`, `mode`, and
/// the options of the workloads.
using Axes = std::map<std::string, std::string, std::less<>>;

/// What runs when no axis is given.
Axes default_comparison();

/// The options of every workload. Of those that share a name, the first stands for all.
std::vector<bench::Option> all_options(const bench::Registry& registry);

/// Throws UsageError. `all` leaves out the floor.
std::vector<const bench::Backend*> find_backends(const bench::Registry& registry,
                                                 std::string_view list);

/// A product of axes. It points into the registry.
class Grid {
 public:
  /// Throws UsageError for all that is wrong whatever the device, which is slow to open.
  Grid(const bench::Registry& registry, Axes axes);

  /// Cases with the same workload and params are adjacent, and their floor comes first. Throws
  /// UsageError for a heap beyond the device, no cases, or too many.
  [[nodiscard]] std::vector<bench::Case> cases(const simt::DeviceInfo& device,
                                               std::uint64_t seed) const;

  /// Options that were given, and that none of the chosen workloads has.
  [[nodiscard]] const std::vector<std::string>& unused_flags() const { return unused_flags_; }

 private:
  [[nodiscard]] std::vector<bench::Value> values_of(const bench::Option& option,
                                                    const simt::DeviceInfo& device) const;
  [[nodiscard]] std::vector<bench::Case> contenders(const bench::Workload& workload) const;
  void check_values(const bench::Option& option) const;
  void check_count(const simt::DeviceInfo& device) const;

  Axes axes_;
  const bench::Backend* floor_ = nullptr;
  std::vector<const bench::Backend*> backends_;
  std::vector<const bench::Workload*> workloads_;
  std::vector<const bench::Mode*> modes_;
  std::vector<std::string> unused_flags_;
};

/// The options that run this case alone.
std::string case_arguments(const bench::Case& spec);

}  // namespace gpumalloc::driver
