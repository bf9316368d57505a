#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace gpumalloc::driver {

/// Somewhere to write one document.
class Destination {
 public:
  /// Finds out now whether `path` can be written, and changes nothing. `-` is standard output.
  /// Throws a UsageError about `flag`.
  Destination(std::string_view flag, const std::string& path);

  [[nodiscard]] bool is_standard_output() const { return kind_ == Kind::standard_output; }
  [[nodiscard]] bool is_file() const { return kind_ == Kind::file; }
  /// A file's is absolute, with its links followed.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Also when the two paths were spelt differently.
  [[nodiscard]] bool is_same_as(const Destination& other) const;

  /// A file is replaced whole or not at all. Throws std::system_error.
  void write(std::string_view document) const;

 private:
  /// A `stream` is a device or a pipe, which must be written in place.
  enum class Kind : std::uint8_t { standard_output, standard_error, stream, file };

  void examine();

  Kind kind_ = Kind::standard_output;
  std::filesystem::path path_;
};

/// Writes a new file in the temporary directory, and returns its path. Throws std::system_error.
std::string write_rescue_file(std::string_view json);

}  // namespace gpumalloc::driver
