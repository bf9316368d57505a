#pragma once

#include <sys/stat.h>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include "apps/gpumalloc-bench/support/posix.hpp"

namespace gpumalloc::driver {

/// Its message names the option, the path and the cause.
struct WriteError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Somewhere to write one document, which is gzipped if the name ends in `.gz`.
class Destination {
 public:
  /// Finds out now whether `path` can be written, and changes nothing. `-` is standard output.
  /// Throws a UsageError about `flag`.
  Destination(std::string flag, const std::string& path);

  [[nodiscard]] bool is_standard_output() const { return kind_ == Kind::standard_output; }
  [[nodiscard]] bool is_file() const { return kind_ == Kind::file; }
  [[nodiscard]] const std::string& flag() const { return flag_; }
  [[nodiscard]] const std::string& typed_path() const { return typed_path_; }
  /// A file's is absolute, with its links followed.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Also when the two paths were spelt differently.
  [[nodiscard]] bool is_same_as(const Destination& other) const;

  /// A file is replaced whole or not at all. The earlier one stays beside it as `NAME.~1~`, or
  /// the next free number, which standard error says. Throws WriteError.
  void write(std::string_view document) const;
  /// Spares the file that is there now from being kept, since the next will have all it has.
  void take_over();

 private:
  friend class GrowingFile;

  /// A `stream` is a device or a pipe, which must be written in place.
  enum class Kind : std::uint8_t { standard_output, standard_error, stream, file };

  void examine();
  /// Encoded parts may be joined.
  [[nodiscard]] std::string encode(std::string_view text) const;
  void replace_file(std::string_view bytes) const;
  [[nodiscard]] std::string failure(const std::system_error& cause) const;

  Kind kind_ = Kind::standard_output;
  std::string flag_;
  std::string typed_path_;
  std::filesystem::path path_;
  bool is_gzipped_ = false;
  std::optional<struct stat> taken_over_;
};

/// A file that is whole after every addition. Each is written over the file's ending, with the
/// ending behind it again, so its cost does not depend on the file's size.
class GrowingFile {
 public:
  /// Takes over the destination, which must be a file and outlive this object. Throws WriteError.
  GrowingFile(Destination& destination, std::string_view start, std::string_view ending);

  /// On return the text is on the disk. Throws WriteError, and leaves the file as it was.
  void append(std::string_view text);

 private:
  void write_at_end(std::string_view bytes);

  const Destination& destination_;
  std::string ending_;  ///< Encoded.
  Descriptor file_;
  off_t end_ = 0;  ///< Where the ending starts.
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
