#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

/// Which results stay, of a case that has several.
enum class Survivor : std::uint8_t { last, first, all };

/// A result that gave way to one of another status.
struct Disagreement {
  CaseIdentity identity;
  std::size_t kept_file = 0;
  std::string kept_status;
  std::size_t dropped_file = 0;
  std::string dropped_status;
};

struct Merged {
  /// In the order in which the cases first appeared, but each behind its floor.
  StoredResults stored;
  /// Results that were one measurement, found again. They are left out whatever the rule.
  std::size_t copies = 0;
  /// Cases on one kind of device with several measurements, of floors and of the others.
  std::size_t repeated_floors = 0;
  std::size_t repeated_cases = 0;
  /// Results whose own floor gave way, so that their ratios are to another.
  std::size_t rebased = 0;
  /// Results of `--profile` that gave way to a measurement, whatever their order.
  std::size_t profiled = 0;
  std::vector<Disagreement> disagreements;
  /// Unknown keys of the document on which the files differ. The last value stays.
  std::vector<std::string> contested_members;
};

Merged merge(std::vector<StoredResults> files, Survivor keep);

}  // namespace gpumalloc::driver
