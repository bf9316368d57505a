#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/results/reader.hpp"

namespace gpumalloc::driver {

/// Which results stay, of a case that has several.
enum class Keep : std::uint8_t { last, first, all };

struct Merged {
  /// In the order in which the cases first appeared, but each behind its floor.
  ResultFile file;
  std::vector<std::string> notices;
};

/// Reads the files, several at a time. Throws UsageError.
Merged merge(std::span<const std::string> paths, const ReadOptions& options, Keep keep);

}  // namespace gpumalloc::driver
