#include "apps/gpumalloc-bench/support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace gpumalloc::driver {

std::string join(std::span<const std::string> pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string one_line(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, [](unsigned char c) { return std::iscntrl(c) != 0; }, ' ');
  // Terminals also obey U+0080 to U+009F.
  for (std::size_t at = 0; at + 1 < line.size(); ++at) {
    const bool is_control =
        line[at] == '\xC2' && (static_cast<unsigned char>(line[at + 1]) & 0xE0U) == 0x80U;
    if (is_control) line[at] = line[at + 1] = ' ';
  }
  return line;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("+,-./:@_").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + '\'';
}

std::size_t display_width(std::string_view text) {
  const auto starts_code_point = [](unsigned char c) { return (c & 0xC0U) != 0x80U; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_code_point));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string bytes_text(std::uint64_t bytes) {
  // What was typed as 7.2GiB, and rounded down.
  for (const auto& [shift, name] : {std::pair(30U, "GiB"), std::pair(20U, "MiB")}) {
    if (bytes % 1024 == 0 || bytes >> shift == 0 || bytes >> shift >= 1024) continue;
    const std::uint64_t hundredths = (bytes * 100 >> shift) + 1;
    if ((hundredths << shift) / 100 == bytes) {
      return fmt::format("{}{}", static_cast<double>(hundredths) / 100, name);
    }
  }
  std::string_view unit;
  for (const std::string_view larger : std::array{"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes == 0 || bytes % 1024 != 0) break;
    bytes /= 1024;
    unit = larger;
  }
  return fmt::format("{}{}", bytes, unit);
}

}  // namespace gpumalloc::driver
