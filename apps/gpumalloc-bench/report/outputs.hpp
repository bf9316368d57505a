#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/report/destination.hpp"
#include "apps/gpumalloc-bench/report/format.hpp"

namespace gpumalloc::driver {

/// The places that `--json`, `--csv` and `--md` name.
class Outputs {
 public:
  struct Output {
    OutputRequest request;
    Destination destination;
  };

  /// Throws UsageError for a path that is one of `inputs`, cannot be written, or that two formats
  /// share.
  Outputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs);

  /// Null unless the JSON goes to a regular file.
  [[nodiscard]] const Output* json_file() const;
  [[nodiscard]] bool takes_standard_output() const;

  /// False if any could not be written, which standard error says. The others still are.
  [[nodiscard]] bool write(const std::function<std::string(Format)>& render) const;

 private:
  std::vector<Output> outputs_;
};

}  // namespace gpumalloc::driver
