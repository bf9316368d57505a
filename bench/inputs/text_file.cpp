#include "bench/inputs/text_file.hpp"

#include <fmt/format.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace gpumalloc::bench {
namespace {

using namespace std::string_view_literals;

constexpr unsigned chunk_bytes = 1U << 17;

struct Signature {
  std::size_t offset;
  std::string_view bytes;
  std::string_view cause;
};

/// What graphs and spreadsheets also come as.
constexpr std::array<Signature, 6> other_formats{{
    {257, "ustar\0"sv, "is a tar archive; extract the file from it"},
    {257, "ustar  \0"sv, "is a tar archive; extract the file from it"},
    {0, "PK\3\4", "is a zip archive or a workbook; extract the file, or save it as CSV"},
    {0, "BZh", "is compressed with bzip2; only gzip is read"},
    {1, "7zXZ\0"sv, "is compressed with xz; only gzip is read"},
    {0, "\x28\xB5\x2F\xFD", "is compressed with zstd; only gzip is read"},
}};

}  // namespace

BadFile::BadFile(std::string_view path, std::uint64_t at_line, std::string_view why)
    : std::runtime_error(at_line == 0 ? fmt::format("{}: {}", path, why)
                                      : fmt::format("{}:{}: {}", path, at_line, why)),
      line(at_line),
      cause(why) {}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

void TextFile::Closer::operator()(gzFile_s* file) const { gzclose_r(file); }

void TextFile::Closer::operator()(void* converter) const { iconv_close(converter); }

TextFile::TextFile(std::string path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe")) {
  if (file_ == nullptr) refuse(std::strerror(errno));
  gzbuffer(file_.get(), chunk_bytes / 2);  // Reads of twice this go straight into `buffer_`.
  refill();
  for (const auto& [offset, bytes, cause] : other_formats) {
    if (offset < buffer_.size() && buffer_.compare(offset, bytes.size(), bytes) == 0) refuse(cause);
  }
  if (buffer_.starts_with("\xEF\xBB\xBF")) {
    buffer_.erase(0, 3);
  } else if (buffer_.starts_with("\xFF\xFE") || buffer_.starts_with("\xFE\xFF")) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == reinterpret_cast<iconv_t>(-1)) refuse("this system cannot convert UTF-16");
    from_utf16_.reset(converter);
    convert_from(0);
  }
  if (buffer_.find('\0') != std::string::npos) {
    refuse("is not text in UTF-8, or in UTF-16 with a byte order mark");
  }
}

void TextFile::convert_from(std::size_t start) {
  unconverted_.append(buffer_, start);
  std::size_t left = unconverted_.size();
  std::size_t room = 2 * left;
  buffer_.resize(start + room);
  char* from = unconverted_.data();
  char* to = buffer_.data() + start;
  iconv(from_utf16_.get(), &from, &left, &to, &room);
  if (left > 0 && errno != EINVAL) refuse(0, "is not valid UTF-16; save it as UTF-8");
  unconverted_.erase(0, unconverted_.size() - left);
  buffer_.resize(buffer_.size() - room);
}

bool TextFile::refill() {
  if (!keeps_all_) buffer_.erase(0, std::exchange(next_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + chunk_bytes);
  const int got = gzread(file_.get(), buffer_.data() + kept, chunk_bytes);
  buffer_.resize(kept + static_cast<std::size_t>(std::max(got, 0)));
  if (got > 0) {
    if (from_utf16_) convert_from(kept);
    return true;
  }
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_OK && unconverted_.empty()) return false;
  if (error == Z_ERRNO) refuse(std::strerror(errno));
  if (error == Z_OK) refuse(line_number_ + 1, "the file is truncated within a character");
  refuse(line_number_ + 1, error == Z_BUF_ERROR ? "the file is truncated: its gzip data ends early"
                                                : "the gzip data is damaged");
}

void TextFile::rewind() {
  next_ = line_number_ = 0;
  line_was_ended_ = true;
  after_carriage_return_ = false;
}

std::optional<std::string_view> TextFile::next_line() {
  if (next_ == buffer_.size() && !refill()) return std::nullopt;
  if (std::exchange(after_carriage_return_, false) && buffer_[next_] == '\n') ++next_;

  std::size_t length = 0;
  do {
    const std::string_view rest = std::string_view(buffer_).substr(next_);
    const char* const stop = std::find_if(rest.begin() + length, rest.end(),
                                          [](char c) { return c == '\n' || c == '\r'; });
    length = static_cast<std::size_t>(stop - rest.begin());
    if (length > longest_line) refuse(line_number_ + 1, "the line is over 64 MiB");
    if (stop != rest.end()) {
      after_carriage_return_ = *stop == '\r';
      next_ += length + 1;
      ++line_number_;
      return rest.substr(0, length);
    }
  } while (refill());

  if (length == 0) return std::nullopt;
  ++line_number_;
  line_was_ended_ = false;
  return std::string_view(buffer_).substr(std::exchange(next_, buffer_.size()));
}

}  // namespace gpumalloc::bench
