#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <span>
#include <string>
#include <system_error>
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

    /// The message for a write that failed.
    [[nodiscard]] std::string failure(const std::system_error& cause) const;
  };

  enum class Claim : std::uint8_t {
    none,  ///< Nothing will be written.
    lock,  ///< No other command may write these files while this object lives.
  };

  /// Throws UsageError for a path that is one of `inputs`, cannot be written, is in use, or that
  /// two formats share.
  Outputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs,
          Claim claim);

  /// Null unless the JSON goes to a regular file.
  [[nodiscard]] Output* json_file();
  [[nodiscard]] bool takes_standard_output() const;

  /// False if any could not be written, which standard error says. The others still are.
  [[nodiscard]] bool write(const std::function<std::string(Format)>& render) const;

 private:
  std::vector<Output> outputs_;
  std::list<OutputLock> locks_;
};

}  // namespace gpumalloc::driver
