#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/comparison/verdict.hpp"
#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

/// What became of a case. Only one that is `ok` in both files has cells.
enum class Standing : std::uint8_t { ok, no_longer_ok, now_ok, never_ok, only_old, only_new };

inline constexpr std::array standings{Standing::ok,       Standing::no_longer_ok,
                                      Standing::now_ok,   Standing::never_ok,
                                      Standing::only_old, Standing::only_new};

std::string_view standing_name(Standing standing);

/// One case. It points into the two files, and lacks at most one side.
struct Match {
  const StoredResult* before = nullptr;
  const StoredResult* after = nullptr;
  std::vector<Cell> cells;

  [[nodiscard]] const StoredResult& latest() const;
  [[nodiscard]] Standing standing() const;
};

struct Tally {
  std::map<Verdict, std::size_t> cells;
  std::map<Standing, std::size_t> cases;

  void add(const Match& match);
  [[nodiscard]] std::size_t of(Verdict verdict) const;
  [[nodiscard]] std::size_t of(Standing standing) const;
};

/// The cases of one kind of device; of two, if each file has only its own.
struct Pairing {
  DeviceKind old_device;
  DeviceKind new_device;
  /// In the new file's order, and then those that it lacks.
  std::vector<Match> matches;
  Tally tally;

  [[nodiscard]] bool involves_cpu() const {
    return old_device.executor == simt::Executor::cpu || new_device.executor == simt::Executor::cpu;
  }
};

struct Comparison {
  double threshold_percent = 0;
  std::vector<Pairing> pairings;
  std::vector<std::string> warnings;

  /// Something got slower or worse, or stopped being `ok`.
  [[nodiscard]] bool has_regression() const;
};

/// The files must outlive the comparison.
Comparison compare(const StoredResults& before, const StoredResults& after,
                   double threshold_percent);

}  // namespace gpumalloc::driver
