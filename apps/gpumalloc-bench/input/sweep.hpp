#pragma once

#include <set>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/cases/grid.hpp"
#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "apps/gpumalloc-bench/input/sweep_file.hpp"
#include "apps/gpumalloc-bench/schedule/plan.hpp"

namespace gpumalloc::driver {

/// A sweep file's grids, with the command line laid over them. It points into the registry.
class Sweep {
 public:
  /// Throws UsageError for all that is wrong whatever the device, with its place in the file.
  Sweep(const bench::Registry& registry, const SweepCommand& command);

  /// The command line, with the executor, the devices and the outputs that it left to the file.
  [[nodiscard]] const RunCommand& options() const { return options_; }
  /// Of every shard. Throws UsageError.
  [[nodiscard]] std::vector<Task> tasks(const simt::DeviceInfo& device) const;
  [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }
  /// The sweep file and those that it names.
  [[nodiscard]] std::vector<std::string> input_paths() const;

 private:
  struct Part {
    SweepFile::Section source;  ///< With the entries that are in force.
    Grid grid;
    std::uint64_t seed;
    Effort effort;
  };

  void add_part(const SweepFile::Section& source, const std::vector<const Entries*>& layers);
  Grid grid_of(const SweepFile::Section& section, const Axes& overridden);
  void gather_notices(const SweepFile& file);
  void note(const std::string& notice);

  const bench::Registry& registry_;
  std::string path_;
  RunCommand options_;
  FilesRead files_read_;
  std::vector<Part> parts_;
  std::vector<std::string> notices_;
  std::set<std::string> noted_;
};

}  // namespace gpumalloc::driver
