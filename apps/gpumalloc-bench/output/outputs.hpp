#pragma once

#include <functional>
#include <list>
#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/output/destination.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// The places that a command writes to.
class Outputs {
 public:
  /// Throws UsageError for a path that is one of `inputs`, cannot be written, or that two formats
  /// share. With `lock`, no other command may write these files while this object lives.
  Outputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs,
          bool lock = true);

  /// Null unless the JSON goes to a regular file.
  [[nodiscard]] Destination* json_file();
  [[nodiscard]] bool takes_standard_output() const;

  /// The `text` is printed, unless standard output is taken. False if any could not be written,
  /// which standard error says. The others still are.
  [[nodiscard]] bool write(const std::function<std::string(Format)>& render) const;

 private:
  std::vector<Destination> outputs_;
  std::list<OutputLock> locks_;
};

std::string render_results(const ResultFile& file, Format format);

/// False if any output could not be written; the results, which cannot be made again, are then kept
/// elsewhere.
[[nodiscard]] bool write_results(const ResultFile& file, const Outputs& outputs);

}  // namespace gpumalloc::driver
