#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace gpumalloc::bench {

/// A user's file cannot be read. The message is `path:line: cause`, or `path: cause`.
struct BadFile : std::runtime_error {
  /// Line 0 is the whole file.
  BadFile(std::string_view path, std::uint64_t line, std::string_view cause);
};

/// Part of a file for a message: in quotes, short and printable.
std::string excerpt(std::string_view text);

/// The lines of a file, plain or gzipped, whatever ends them. Throws BadFile.
class TextFile {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  explicit TextFile(std::string path);

  /// Without its line end, and valid until the next call.
  std::optional<std::string_view> next_line();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// These two are about the last line that was returned.
  [[nodiscard]] std::uint64_t line_number() const { return line_number_; }
  [[nodiscard]] bool line_was_ended() const { return line_was_ended_; }

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
  };

  std::size_t read(char* bytes, std::size_t count);
  bool refill();
  void examine_start();
  void narrow_from(std::size_t start);

  std::string path_;
  std::unique_ptr<gzFile_s, Closer> file_;
  std::vector<char> buffer_;
  std::size_t next_ = 0;
  std::size_t end_ = 0;
  /// In UTF-16, which of a character's two bytes is the low one.
  std::optional<unsigned> low_byte_;
  std::uint64_t line_number_ = 0;
  bool line_was_ended_ = true;
  bool after_carriage_return_ = false;
};

}  // namespace gpumalloc::bench
