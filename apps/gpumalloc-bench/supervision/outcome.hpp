#pragma once

#include <map>
#include <string>
#include <variant>

#include "apps/gpumalloc-bench/supervision/protocol.hpp"

namespace gpumalloc::driver {

/// How a supervised job ended.
template <class Result>
struct Outcome {
  /// The message of a timeout or a crash names the phase.
  std::variant<Result, Failure> result;
  /// Those reported on the way, which a failure does not take along.
  std::map<std::string, double> metrics;
  /// As the supervisor saw it, with the start of a worker if the job needed one.
  double wall_seconds = 0;
};

}  // namespace gpumalloc::driver
