#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

struct gzFile_s;

namespace gpumalloc::bench {

/// A user's file cannot be read. The message is `path:line: cause`, or `path: cause`.
struct BadFile : std::runtime_error {
  BadFile(std::string_view path, std::uint64_t at_line, std::string_view why);

  std::uint64_t line;  ///< Zero for the whole file.
  std::string cause;
};

/// Part of a file for a message: in quotes, short and printable.
std::string excerpt(std::string_view text);

/// `1 vertex` or `2 vertices`, for a message.
inline std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return (std::to_string(count) + ' ').append(count == 1 ? one : many);
}

/// The lines of a file, plain or gzipped, whatever ends them. UTF-16 becomes UTF-8. Throws BadFile.
class TextFile {
 public:
  /// A METIS file has all of a vertex's neighbours on one line.
  static constexpr std::size_t longest_line = std::size_t{64} << 20;

  explicit TextFile(std::string path);

  /// Without its line end, and valid until the next call.
  std::optional<std::string_view> next_line();

  /// Goes back to the first line, even in a pipe. For that, all that is read stays in memory until
  /// `stop_keeping`, after which there is no way back.
  void rewind();
  void stop_keeping() { keeps_all_ = false; }

  [[nodiscard]] const std::string& path() const { return path_; }
  /// These two are about the last line that was returned.
  [[nodiscard]] std::uint64_t line_number() const { return line_number_; }
  [[nodiscard]] bool line_was_ended() const { return line_was_ended_; }

  [[noreturn]] void refuse(std::string_view cause) const { refuse(line_number_, cause); }
  [[noreturn]] void refuse(std::uint64_t line, std::string_view cause) const {
    throw BadFile(path_, line, cause);
  }

 private:
  struct Closer {
    void operator()(gzFile_s* file) const;
    void operator()(void* converter) const;
  };

  bool refill();
  void convert_from(std::size_t start);

  std::string path_;
  std::unique_ptr<gzFile_s, Closer> file_;
  std::unique_ptr<void, Closer> from_utf16_;
  std::string unconverted_;  ///< The part of a character that ended the last read.
  std::string buffer_;
  std::size_t next_ = 0;
  std::uint64_t line_number_ = 0;
  bool line_was_ended_ = true;
  bool after_carriage_return_ = false;
  bool keeps_all_ = true;
};

}  // namespace gpumalloc::bench
