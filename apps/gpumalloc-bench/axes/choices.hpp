#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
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

bool only_for_service(const bench::Option& option);

/// Throws UsageError. `all` leaves out the floor.
std::vector<const bench::Backend*> find_backends(const bench::Registry& registry,
                                                 std::string_view list);

/// The values of axes that name files, by all that they depend on. Grids share them, since a file
/// may be large, or change.
using FilesRead = std::map<std::string, std::vector<bench::Value>>;

/// What the axes ask for, once they are checked. It points into the registry.
class Choices {
 public:
  /// Reads the files that the axes name. Throws UsageError for all that is wrong whatever the
  /// device, which is slow to open. `overridden` are axes that gave way to their alternatives in a
  /// sweep, and that still hold wherever those do not apply.
  Choices(const bench::Registry& registry, Axes axes, Axes overridden = {},
          FilesRead* files_read = nullptr);

  [[nodiscard]] const Axes& axes() const { return axes_; }
  [[nodiscard]] const std::vector<const bench::Backend*>& backends() const { return backends_; }
  [[nodiscard]] const std::vector<const bench::Workload*>& workloads() const { return workloads_; }
  [[nodiscard]] const std::vector<const bench::Mode*>& modes() const { return modes_; }

  /// Those given, or else the device's default. Throws UsageError for a heap beyond the device.
  [[nodiscard]] std::vector<bench::Value> values_of(const bench::Workload& workload,
                                                    const bench::Option& option,
                                                    const simt::DeviceInfo& device) const;

  /// About options that were given, and that shape none of the cases.
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
  /// What was read from each input file.
  [[nodiscard]] const std::vector<std::string>& summaries() const { return summaries_; }

  /// The paths in the axes that name files.
  [[nodiscard]] std::vector<std::string> input_paths() const;

  /// How many values, and bins of histograms, the axes came to, whether they make cases or not.
  [[nodiscard]] std::size_t values_read() const { return values_read_; }

 private:
  [[nodiscard]] bool uses_service() const;
  [[nodiscard]] bool lists(const std::string& axis, std::string_view word) const;
  [[nodiscard]] bool is_always_idle(std::string_view name) const;
  /// Null unless an overridden axis still gives this option its values.
  [[nodiscard]] const std::string* still_in_force(const bench::Workload& workload,
                                                  const bench::Option& option) const;
  void check_overridden();
  void check_placement() const;
  void check_axis(const bench::Registry& registry, const bench::Option& any);
  void check_values(const bench::Option& option);
  void read_histograms();
  void read_files(std::string_view axis, const std::string& limits,
                  const std::function<std::vector<bench::Value>(std::string_view list)>& read);

  Axes axes_;
  Axes overridden_;
  FilesRead* files_read_;
  std::size_t values_read_ = 0;
  std::vector<const bench::Backend*> backends_;
  std::vector<const bench::Workload*> workloads_;
  std::vector<const bench::Mode*> modes_;
  /// By axis.
  std::map<std::string, std::vector<bench::Value>, std::less<>> from_files_;
  std::vector<std::string> notices_;
  std::vector<std::string> summaries_;
};

}  // namespace gpumalloc::driver
