#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/axes/choices.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// Every case, and every record, holds a copy of its histogram.
inline constexpr std::size_t most_bins_in_all = 10'000'000;

/// The cases that are the product of some axes. It points into the registry.
class Grid {
 public:
  /// Throws as `Choices` does. With `profiling` it must be one case, and no floor is added.
  Grid(const bench::Registry& registry, Axes axes, bool profiling = false);
  Grid(const bench::Registry& registry, Choices choices, bool profiling = false);

  [[nodiscard]] const Choices& choices() const { return choices_; }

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

  struct Count {
    std::size_t cases = 0;
    std::size_t bins = 0;  ///< Of the cases' histograms.
  };

  /// Quickly, and perhaps a few too many. Throws as `cases` does.
  Count check_count(const simt::DeviceInfo& device) const;

 private:
  [[nodiscard]] std::vector<bench::Case> contenders(const bench::Workload& workload) const;
  [[nodiscard]] const bench::Backend* floor_of(const bench::Workload& workload) const;

  Choices choices_;
  bool profiling_;
  const bench::Backend* floor_ = nullptr;
  std::vector<const bench::Backend*> backends_;
};

}  // namespace gpumalloc::driver
