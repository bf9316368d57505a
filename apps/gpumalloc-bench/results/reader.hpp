#pragma once

#include <span>
#include <string>
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

struct ReadOptions {
  /// For a file of format 1, which declares none.
  std::span<const bench::Metric> known_metrics;
  /// Keeps only the quickest and the slowest sample, and no series: they are most of the memory.
  bool summaries = false;
  /// If given, a file whose last result was cut short is read up to there, and this is set.
  bool* was_cut_short = nullptr;
};

/// Reads a results file of any release, plain or gzipped. Throws a UsageError that names the file
/// and the cause.
ResultFile read_results(const std::string& path, const ReadOptions& options);

}  // namespace gpumalloc::driver
