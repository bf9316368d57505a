#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/gpumalloc-bench/report/destination.hpp"
#include "apps/gpumalloc-bench/report/format.hpp"
#include "apps/gpumalloc-bench/report/output_lock.hpp"

namespace gpumalloc::driver {

/// The places that `--json`, `--csv` and `--md` name.
class Outputs {
 public:
  struct Output {
    OutputRequest request;
    Destination destination;
  };

  /// A sweep whose file was replaced would go on in one that has lost its name.
  enum class Claim : std::uint8_t {
    none,   ///< Nothing will be written.
    check,  ///< No file may be a sweep's.
    lock,   ///< The same, and the JSON is locked.
  };

  /// Throws UsageError for a path that is one of `inputs`, cannot be written, is in use, or that
  /// two formats share.
  Outputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs,
          Claim claim);

  /// Null unless the JSON goes to a regular file.
  [[nodiscard]] const Output* json_file() const;
  [[nodiscard]] bool takes_standard_output() const;

  /// False if any could not be written, which standard error says. The others still are.
  [[nodiscard]] bool write(const std::function<std::string(Format)>& render) const;

 private:
  [[nodiscard]] bool may_be_taken(const Output& output) const;

  std::vector<Output> outputs_;
  std::optional<OutputLock> lock_;
};

}  // namespace gpumalloc::driver
