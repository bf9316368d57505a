#pragma once

#include <sys/types.h>

#include <filesystem>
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
  /// Replaces the destination, which must be a file, with `start`. Throws std::system_error.
  GrowingFile(const Destination& destination, const Results& start);

  /// On return the result is on the disk. Throws std::system_error, and leaves the file as it was.
  void append(const Record& record);

 private:
  void write_at_end(std::string_view text);

  Descriptor file_;
  off_t end_ = 0;  ///< Of the last result.
  bool is_empty_;
};

/// Closes a growing file's text behind its last whole result, for when a write was cut short. Empty
/// if the text is not of such a file.
std::optional<std::string> mend_results(std::string text);

/// Moves a file to the first free name of `NAME.~1~`, `NAME.~2~` and so on, and returns that.
/// Does nothing if it is missing or empty. Throws std::system_error.
std::optional<std::filesystem::path> set_aside(const std::filesystem::path& path);

}  // namespace gpumalloc::driver
