#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "apps/gpumalloc-bench/supervision/supervisor.hpp"

namespace gpumalloc::driver {

/// A supervisor for each device. On the CPU executor, each index stands for one more worker.
class Crew {
 public:
  /// No `indices` means every GPU. Throws UsageError unless all can be had, and are of one kind.
  Crew(const bench::Registry& registry, Supervision settings, std::span<const int> indices);

  [[nodiscard]] const std::vector<simt::DeviceInfo>& devices() const { return devices_; }
  Supervisor& supervisor(std::size_t member) { return *supervisors_.at(member); }
  void warn_of_fallback() const { supervisors_.front()->warn_of_fallback(); }

 private:
  void hire(const bench::Registry& registry, const Supervision& settings, bool alone);

  std::vector<std::unique_ptr<Supervisor>> supervisors_;
  std::vector<simt::DeviceInfo> devices_;
};

/// Throws UsageError. `auto` and `rest` would mean other cases on each kind, and one table would
/// mix their times.
void require_one_kind(std::span<const simt::DeviceInfo> devices);

}  // namespace gpumalloc::driver
