#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <utility>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// Guesses how long the cases that are still to run will take. Backends differ a thousandfold, so a
/// case is judged by those of its own backend and workload, once one has run.
class TimeLeft {
 public:
  void expect(const bench::Case& spec);
  /// For a case that was expected.
  void finish(const bench::Case& spec, double seconds);
  /// On one device. Empty until a case has finished.
  [[nodiscard]] std::optional<double> seconds() const;

 private:
  struct Tally {
    std::size_t waiting = 0;
    std::size_t finished = 0;
    double seconds = 0;
  };

  std::map<std::pair<const bench::Backend*, const bench::Workload*>, Tally> kinds_;
  Tally all_;
};

}  // namespace gpumalloc::driver
