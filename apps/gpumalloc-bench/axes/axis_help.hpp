#pragma once

#include <string>
#include <vector>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// One of the workloads' axes, as `--help` shows it.
struct AxisHelp {
  std::string flags;
  std::string text;   ///< With a line for each way in which other workloads differ from the first.
  std::string owner;  ///< The workload that alone has it; else empty.
};

std::vector<AxisHelp> describe_axes(const bench::Registry& registry);

/// The axis that the workloads with a `size_option` have beside it.
AxisHelp describe_histogram_axis();

}  // namespace gpumalloc::driver
