#include "apps/gpumalloc-bench/results/file_bytes.hpp"

#include <zlib.h>
#include <charconv>
#include <cstring>
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

FileBytes::FileBytes(const std::string& path) : file_(gzopen(path.c_str(), "rbe"), gzclose_r) {
  if (file_ == nullptr) throw BadValue(std::strerror(errno));
}

void FileBytes::take_decimals(Json::array_t& list) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  // Anything unusual is left to the parser, and so is the last item.
  while (is_digit(*gptr())) {
    const char* point = *gptr() == '0' ? gptr() + 1 : std::find_if_not(gptr(), egptr(), is_digit);
    if (*point != '.' || !is_digit(point[1])) return;
    double number = 0;
    const auto [end, error] = std::from_chars(gptr(), egptr(), number);
    if (error != std::errc{} || *end != ',') return;
    const char* next = end + (end[1] == ' ' ? 2 : 1);
    if (!is_digit(*next)) return;
    list.emplace_back(number);
    gbump(static_cast<int>(next - gptr()));
  }
}

std::string FileBytes::damage(std::string_view complaint) {
  int error = Z_OK;
  gzerror(file_.get(), &error);
  if (error != Z_OK) return "its gzip data is damaged or cut short";
  // The parser takes it for the end, and may say nothing.
  if (!buffer_.empty() && gptr()[-1] == 0) return "holds a zero byte, and so is not JSON in UTF-8";
  if (complaint.empty()) return "";
  if (buffer_.empty() && !complaint.ends_with("expected end of input"))
    return gztell(file_.get()) == 0 ? "is empty" : "is cut short";
  // The parser reads a byte past a number.
  if (complaint.find("unexpected number") != std::string_view::npos) sungetc();
  count_lines();
  return fmt::format("is not JSON in UTF-8 at line {}, column {}: {}", line_, column_,
                     parser_cause(complaint));
}

FileBytes::int_type FileBytes::underflow() {
  constexpr unsigned most_bytes = 1U << 18;
  count_lines();
  buffer_.resize(most_bytes);
  // A read that meets damage does not say how much it had before that.
  const z_off_t start = gztell(file_.get());
  int error = Z_OK;
  if (gzread(file_.get(), buffer_.data(), most_bytes) < 0) gzerror(file_.get(), &error);
  if (error == Z_ERRNO) throw BadValue(std::strerror(errno));
  buffer_.resize(static_cast<std::size_t>(gztell(file_.get()) - start));
  setg(buffer_.data(), buffer_.data(), buffer_.data() + buffer_.size());
  return buffer_.empty() ? traits_type::eof() : traits_type::to_int_type(buffer_.front());
}

/// The parser's own count lacks the decimals.
void FileBytes::count_lines() {
  std::string_view read(eback(), gptr());
  for (std::size_t end = 0; (end = read.find('\n')) != std::string_view::npos; ++line_) {
    read.remove_prefix(end + 1);
    column_ = 0;
  }
  column_ += read.size();
}

}  // namespace gpumalloc::driver
