#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// Which results stay, of a case that has several.
enum class Keep : std::uint8_t { last, first, all };

struct Merged {
  /// In the order in which the cases first appeared, but each behind its floor.
  ResultFile file;
  std::vector<std::string> notices;
};

/// Notices call the files by their `names`.
Merged merge(std::vector<ResultFile> files, std::span<const std::string> names, Keep keep);

}  // namespace gpumalloc::driver
