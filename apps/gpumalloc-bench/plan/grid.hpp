#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/plan/axes.hpp"
#include "apps/gpumalloc-bench/plan/tasks.hpp"

namespace gpumalloc::driver {

/// Every case, and every result, holds a copy of its histogram.
inline constexpr std::size_t most_bins_in_all = 10'000'000;

/// A later layer's option replaces an earlier one's, and its alternative too.
Entries overlay(std::span<const Entries* const> layers);

/// `all` leaves out the floor. Given `unbuilt`, the list may name backends of this project that the
/// build lacks, which are added there. Throws UsageError.
std::vector<const bench::Backend*> find_backends(const bench::Registry& registry, const Entry& list,
                                                 std::set<std::string>* unbuilt = nullptr);

/// The cases that are the product of some axes. It points into the registry and into `values`.
class Grid {
 public:
  /// Throws UsageError for all that is wrong whatever the device, which is slow to open. `place`
  /// starts the messages that are about no one option. With `profiling` no floor is added.
  Grid(const bench::Registry& registry, AxisValues& values, std::span<const Entries* const> layers,
       std::string place, bool profiling);

  [[nodiscard]] const Entries& options() const { return options_; }
  [[nodiscard]] const std::string& place() const { return place_; }
  /// The options that shape no case, each with the reason.
  [[nodiscard]] const std::map<std::string, std::string>& ignored() const { return ignored_; }
  [[nodiscard]] const std::set<std::string>& unbuilt_backends() const { return unbuilt_; }

  struct Count {
    std::size_t cases = 0;
    std::size_t bins = 0;  ///< Of the cases' histograms.
  };
  // These throw UsageError for a heap beyond the device, or too many cases.
  /// Quickly, and perhaps a few too many.
  Count count(const simt::DeviceInfo& device) const;  // NOLINT(modernize-use-nodiscard)
  void add_cases(FloorGroups& groups, const simt::DeviceInfo& device) const;

 private:
  void choose_backends(const bench::Registry& registry, std::span<const Entries* const> layers);
  void check_axis(const bench::Registry& registry, const bench::Option& any, const Entry& entry);
  void read_histograms(const Entry& entry);
  void check_placement() const;
  [[noreturn]] void refuse(std::string_view subject, std::string_view cause) const;
  [[nodiscard]] bool lists(std::string_view axis, std::string_view word) const;
  [[nodiscard]] bool uses_service() const;
  [[nodiscard]] const Entry* given(const bench::Workload& workload,
                                   const bench::Option& option) const;
  [[nodiscard]] Values values_of(const bench::Workload& workload, const bench::Option& option,
                                 const simt::DeviceInfo& device) const;
  [[nodiscard]] std::vector<bench::Case> contenders(const bench::Workload& workload) const;
  [[nodiscard]] const bench::Backend* floor_of(const bench::Workload& workload) const {
    return workload.has_floor ? floor_ : nullptr;
  }

  AxisValues* values_;
  Entries options_;
  Entries overridden_;  ///< Those that gave way to their alternatives.
  std::string place_;
  bool profiling_;
  Values seeds_;
  SamplingLimits limits_;
  std::vector<const bench::Workload*> workloads_;
  std::vector<const bench::Mode*> modes_;
  std::vector<const bench::Backend*> backends_;
  const bench::Backend* floor_ = nullptr;
  const Values* histograms_ = nullptr;
  std::map<std::string, std::string> ignored_;
  std::set<std::string> unbuilt_;
};

}  // namespace gpumalloc::driver
