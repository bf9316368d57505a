#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// The axes that were given, as typed, by long option name: `allocator`, `workload`, `mode`,
/// `size-histogram`, and the options of the workloads.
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
  /// Reads the files that the axes name. Throws UsageError for all that is wrong whatever the
  /// device, which is slow to open. With `profiling` it must be one case, and no floor is added.
  Grid(const bench::Registry& registry, Axes axes, bool profiling = false);

  /// In place of those that the axes gave.
  void set_backends(std::vector<const bench::Backend*> backends) {
    backends_ = std::move(backends);
  }
  void leave_out(const bench::Backend* backend);
  [[nodiscard]] bool is_empty() const;

  /// Cases that are compared with one floor are adjacent, and the floor comes first. Throws
  /// UsageError for a heap beyond the device, no cases, or too many.
  [[nodiscard]] std::vector<bench::Case> cases(const simt::DeviceInfo& device,
                                               std::uint64_t seed) const;

  /// Quickly, and perhaps a few too many. Throws as `cases` does.
  std::size_t check_count(const simt::DeviceInfo& device) const;

  /// About options that were given, and that shape none of the cases.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

  /// The paths in the axes that name files.
  [[nodiscard]] std::vector<std::string> input_paths() const;

 private:
  [[nodiscard]] std::vector<bench::Value> values_of(const bench::Workload& workload,
                                                    const bench::Option& option,
                                                    const simt::DeviceInfo& device) const;
  [[nodiscard]] std::vector<bench::Case> contenders(const bench::Workload& workload) const;
  [[nodiscard]] const bench::Backend* floor_of(const bench::Workload& workload) const;
  [[nodiscard]] bool uses_service() const;
  [[nodiscard]] bool lists(const std::string& axis, std::string_view word) const;
  [[nodiscard]] bool is_always_idle(std::string_view name) const;
  void check_placement() const;
  void check_axis(const bench::Registry& registry, const bench::Option& any);
  void check_values(const bench::Option& option);
  void read_histograms();

  Axes axes_;
  bool profiling_;
  const bench::Backend* floor_ = nullptr;
  std::vector<const bench::Backend*> backends_;
  std::vector<const bench::Workload*> workloads_;
  std::vector<const bench::Mode*> modes_;
  /// By axis. A file is read once, since it may be large, or change.
  std::map<std::string, std::vector<bench::Value>, std::less<>> from_files_;
  std::vector<std::string> notices_;
};

}  // namespace gpumalloc::driver
