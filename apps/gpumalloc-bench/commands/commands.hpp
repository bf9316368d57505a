#pragma once

#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "bench/registry.hpp"

namespace gpumalloc::driver {

// Each returns the exit code, and may throw UsageError or Interrupted.
int execute(const bench::Registry& registry, const RunCommand& command);
int execute(const bench::Registry& registry, const SweepCommand& command);
int execute(const bench::Registry& registry, const ListCommand& command);
int execute(const bench::Registry& registry, const VerifyCommand& command);
int execute(const bench::Registry& registry, const MergeCommand& command);
int execute(const bench::Registry& registry, const CompareCommand& command);

}  // namespace gpumalloc::driver
