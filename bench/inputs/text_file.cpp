#include "bench/inputs/text_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace gpumalloc::bench {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t chunk_bytes = std::size_t{1} << 17;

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

std::string place(std::string_view path, std::uint64_t line) {
  return std::string(path).append(line == 0 ? "" : ':' + std::to_string(line));
}

}  // namespace

BadFile::BadFile(std::string_view path, std::uint64_t line, std::string_view cause)
    : std::runtime_error(place(path, line).append(": ").append(cause)) {}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return shown.insert(0, 1, '\'').append(text.size() > longest ? "...'" : "'");
}

void TextFile::Closer::operator()(gzFile_s* file) const { gzclose_r(file); }

TextFile::TextFile(std::string path) : path_(std::move(path)), buffer_(longest_line + chunk_bytes) {
  file_.reset(gzopen(path_.c_str(), "rbe"));
  if (file_ == nullptr) refuse(std::strerror(errno));
  gzbuffer(file_.get(), chunk_bytes / 2);  // Reads of twice this go straight into `buffer_`.
  refill();
  examine_start();
}

void TextFile::refuse(std::string_view cause) const { throw BadFile(path_, line_number_, cause); }

void TextFile::examine_start() {
  const std::string_view start(buffer_.data(), end_);
  for (const auto& [offset, bytes, cause] : other_formats) {
    if (start.substr(std::min(offset, end_)).starts_with(bytes)) refuse(cause);
  }
  if (start.starts_with("\xEF\xBB\xBF")) {
    next_ = 3;
  } else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    low_byte_ = start.front() == '\xFF' ? 0 : 1;
    narrow_from(0);
    next_ = 1;
  }
  if (std::memchr(buffer_.data(), 0, end_) != nullptr) {
    refuse("is not text in UTF-8, or in UTF-16 with a byte order mark");
  }
}

/// To Latin-1, which has every character that these files give a meaning to.
void TextFile::narrow_from(std::size_t start) {
  const std::size_t count = (end_ - start) / 2;
  const unsigned low = low_byte_.value_or(0);
  for (std::size_t index = 0; index < count; ++index) {
    const char* unit = &buffer_[start + 2 * index];
    buffer_[start + index] = unit[1 - low] == 0 ? unit[low] : '?';
  }
  end_ = start + count;
}

std::size_t TextFile::read(char* bytes, std::size_t count) {
  const int got = gzread(file_.get(), bytes, static_cast<unsigned>(count));
  if (got > 0) return static_cast<std::size_t>(got);
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error == Z_OK) return 0;
  if (error == Z_ERRNO) refuse(std::strerror(errno));
  throw BadFile(path_, line_number_ + 1,
                error == Z_BUF_ERROR ? "the file is truncated: its gzip data ends early"
                                     : "the gzip data is damaged");
}

bool TextFile::refill() {
  const std::size_t kept = end_ - next_;
  std::memmove(buffer_.data(), buffer_.data() + next_, kept);
  next_ = 0;
  end_ = kept + read(buffer_.data() + kept, chunk_bytes);
  const bool got_more = end_ > kept;
  if (low_byte_) narrow_from(kept);
  return got_more;
}

std::optional<std::string_view> TextFile::next_line() {
  if (next_ == end_ && !refill()) return std::nullopt;
  if (std::exchange(after_carriage_return_, false) && buffer_[next_] == '\n') ++next_;

  std::size_t length = 0;
  do {
    const char* const start = buffer_.data() + next_;
    const char* const end = buffer_.data() + end_;
    const char* const stop =
        std::find_if(start + length, end, [](char c) { return c == '\n' || c == '\r'; });
    length = static_cast<std::size_t>(stop - start);
    if (length > longest_line) throw BadFile(path_, line_number_ + 1, "the line is over 1 MiB");
    if (stop != end) {
      after_carriage_return_ = *stop == '\r';
      next_ += length + 1;
      ++line_number_;
      return std::string_view(start, length);
    }
  } while (refill());

  if (length == 0) return std::nullopt;
  next_ = end_;
  ++line_number_;
  line_was_ended_ = false;
  return std::string_view(buffer_.data(), length);
}

}  // namespace gpumalloc::bench
