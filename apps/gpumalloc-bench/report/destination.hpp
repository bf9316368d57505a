#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace gpumalloc::driver {

/// Somewhere to write one document, which is gzipped if the name ends in `.gz`.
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

  /// A file is replaced whole or not at all. The earlier one stays beside it as `NAME.~1~`, or
  /// the next free number, which standard error says. Throws std::system_error.
  void write(std::string_view document) const;
  /// Spares the file that is there now from being kept, since the next will have all it has.
  void take_over();

  /// The two halves of `write`. Encoded parts may be joined.
  [[nodiscard]] std::string encode(std::string_view text) const;
  void write_encoded(std::string_view bytes) const;

 private:
  /// A `stream` is a device or a pipe, which must be written in place.
  enum class Kind : std::uint8_t { standard_output, standard_error, stream, file };

  void examine();
  void replace_file(std::string_view bytes) const;

  Kind kind_ = Kind::standard_output;
  std::filesystem::path path_;
  std::string name_;  ///< As typed.
  bool is_gzipped_ = false;
  std::optional<struct stat> taken_over_;
};

/// Writes a new file in the temporary directory, and returns its path. Throws std::system_error.
std::string write_rescue_file(std::string_view json);

}  // namespace gpumalloc::driver
