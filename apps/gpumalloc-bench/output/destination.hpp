#pragma once

#include <sys/stat.h>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include "apps/gpumalloc-bench/support/posix.hpp"

namespace gpumalloc::driver {

/// `text` is for a terminal, and `sizes` is a histogram of a program's requests.
enum class Format : std::uint8_t { text, json, csv, markdown, latex, sizes };

/// An option such as `--json`, as given. The path `-` is standard output.
struct OutputRequest {
  Format format = Format::json;
  std::string flag;
  std::string path;
};

/// Somewhere to write one document, which is gzipped if the name ends in `.gz`. A write that fails
/// throws a std::system_error that names the option and the path.
class Destination {
 public:
  /// Finds out now whether the path can be written, and changes nothing. Throws UsageError.
  explicit Destination(const OutputRequest& request);

  [[nodiscard]] const OutputRequest& request() const { return request_; }
  [[nodiscard]] bool is_standard_output() const { return kind_ == Kind::standard_output; }
  [[nodiscard]] bool is_file() const { return kind_ == Kind::file; }
  /// A file's is absolute, with its links followed.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Also when the two paths were spelt differently.
  [[nodiscard]] bool is_same_as(const Destination& other) const;

  /// A file is replaced whole or not at all. The earlier one stays beside it as `NAME.~1~`, or
  /// the next free number, which standard error says.
  void write(std::string document) const;
  /// Spares the file that is there now from being kept, since the next will have all it has.
  void take_over();

  /// Writes and takes over a file that is to grow.
  void start(std::string body, std::string_view ending);
  /// Writes over the ending, with the ending behind it again, so that the file is whole and on the
  /// disk after each addition. One that fails leaves the file as it was.
  void append(std::string text);

 private:
  /// A `stream` is a device or a pipe, which must be written in place.
  enum class Kind : std::uint8_t { standard_output, standard_error, stream, file };

  void examine();
  /// Encoded parts may be joined.
  [[nodiscard]] std::string encode(std::string text) const;
  void replace_file(std::string_view bytes) const;
  [[nodiscard]] std::system_error failure(const std::system_error& cause) const;

  OutputRequest request_;
  Kind kind_ = Kind::standard_output;
  std::filesystem::path path_;
  std::optional<struct stat> taken_over_;
  Descriptor growing_;
  std::string ending_;  ///< Encoded.
};

/// The sole right to write a file, for as long as this object and its process live. It is held on
/// a hidden file beside that one, which is replaced now and then.
class OutputLock {
 public:
  /// Throws UsageError if another process has it.
  explicit OutputLock(const Destination& output);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

 private:
  std::filesystem::path path_;
  Descriptor file_;
};

/// Writes a new file in the temporary directory, and returns its path. Throws std::system_error.
std::string write_rescue_file(std::string_view json);

}  // namespace gpumalloc::driver
