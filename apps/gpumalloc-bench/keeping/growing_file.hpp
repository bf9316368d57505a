#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "apps/gpumalloc-bench/report/destination.hpp"
#include "apps/gpumalloc-bench/report/record.hpp"
#include "apps/gpumalloc-bench/support/posix.hpp"

namespace gpumalloc::driver {

/// A results file that is whole after every result. Each is written over the closing brackets, with
/// new ones behind it, so its cost does not depend on the file's size.
class GrowingFile {
 public:
  /// Writes `start` to the destination, which must be a file and outlive this object, and takes
  /// it over. Throws std::system_error.
  GrowingFile(Destination& destination, const Results& start);

  /// On return the result is on the disk. Throws std::system_error, and leaves the file as it was.
  void append(const Record& record);

 private:
  void write_at_end(std::string_view text);

  const Destination& destination_;
  std::string closing_;  ///< Encoded.
  Descriptor file_;
  off_t end_ = 0;  ///< Of the last result.
  bool is_empty_;
};

/// Closes a growing file's text behind its last whole result, for when a write was cut short. It
/// may be gzipped. Empty if the text is not of such a file.
std::optional<std::string> mend_results(std::string text);

}  // namespace gpumalloc::driver
