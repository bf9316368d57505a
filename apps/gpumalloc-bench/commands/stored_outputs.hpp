#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/keeping/output_lock.hpp"
#include "apps/gpumalloc-bench/report/destination.hpp"
#include "apps/gpumalloc-bench/report/format.hpp"

namespace gpumalloc::driver {

/// Where `merge` and `compare` write. Unlike a run's results, theirs can be made again from the
/// inputs, so those are protected and nothing is rescued.
class StoredOutputs {
 public:
  /// Throws UsageError for a path that cannot be written, is an input, or is in use.
  StoredOutputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs);

  [[nodiscard]] bool takes_standard_output() const;

  /// False if any could not be written, which standard error says. The others still are.
  [[nodiscard]] bool write(const std::function<std::string(Format)>& render) const;

 private:
  std::vector<std::pair<OutputRequest, Destination>> outputs_;
  /// A sweep that is writing the JSON would go on in a file that has lost its name.
  std::optional<OutputLock> lock_;
};

}  // namespace gpumalloc::driver
