#pragma once

#include <string>
#include <vector>
#include "apps/gpumalloc-bench/plan/grid.hpp"

namespace gpumalloc::driver {

/// What a sweep file asks for. `run` has one grid with nothing in it, and no path.
struct Sweep {
  struct Section {
    Entries options;
    std::string place;  ///< For messages: `sweep.json:7:5: grids[1]`.
  };

  std::string path;
  Entries defaults;
  std::vector<Section> grids{1};
};

/// A sweep's grids, with the command line laid over them. It points into the registry.
class Plan {
 public:
  /// Throws UsageError for all that is wrong whatever the device.
  Plan(const bench::Registry& registry, const Sweep& sweep, const Entries& typed);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  /// The command line, and the defaults that it leaves in force.
  [[nodiscard]] const Entries& options() const { return options_; }
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
  /// The sweep file and those that the axes name.
  [[nodiscard]] std::vector<std::string> input_paths() const;

  /// Of every shard. Throws UsageError.
  [[nodiscard]] std::vector<Task> tasks(const simt::DeviceInfo& device) const;

 private:
  void gather_notices(const Sweep& sweep, const Entries& typed);

  std::string path_;
  Entries options_;
  AxisValues values_;
  std::vector<Grid> grids_;
  std::vector<std::string> notices_;
};

}  // namespace gpumalloc::driver
