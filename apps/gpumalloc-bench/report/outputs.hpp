#pragma once

#include <span>
#include <vector>

#include "apps/gpumalloc-bench/report/destination.hpp"
#include "apps/gpumalloc-bench/report/format.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"

namespace gpumalloc::driver {

/// Everywhere that results go: the formats asked for, and the table if standard output is free.
class Outputs {
 public:
  struct Output {
    OutputRequest request;
    Destination destination;
  };

  /// Throws UsageError for a path that cannot be written, or that two formats share.
  explicit Outputs(std::span<const OutputRequest> requests);

  /// Null unless the JSON goes to a regular file.
  [[nodiscard]] const Output* json_file() const;

  /// False if any could not be written. The others still are, standard error says what went wrong,
  /// and the results are kept elsewhere.
  [[nodiscard]] bool write(const Results& results) const;

 private:
  std::vector<Output> outputs_;
};

}  // namespace gpumalloc::driver
