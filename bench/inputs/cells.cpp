#include "bench/inputs/cells.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>

#include "bench/text.hpp"

namespace gpumalloc::bench {
namespace {

constexpr std::size_t npos = std::string::npos;
constexpr std::size_t longest_number = 64;
constexpr std::string_view digits = "0123456789";

/// Whether `mark` parts the digits in threes, and nothing else is among them.
bool is_grouped(std::string_view text, char mark) {
  const std::size_t first = text.find_first_not_of(digits);
  if (first == 0 || first > 3 || text.front() == '0') return false;
  for (text.remove_prefix(first); !text.empty(); text.remove_prefix(4)) {
    if (text.size() < 4 || text[0] != mark || text.find_first_not_of(digits, 1) < 4) return false;
  }
  return true;
}

}  // namespace

std::string lowered(std::string_view cell) {
  std::string text = lower_case(cell);
  // The no-break spaces of UTF-8, and then Latin-1's.
  for (const std::string_view space : {"\xE2\x80\xAF", "\xC2\xA0", "\xA0"}) {
    for (std::size_t i = 0; (i = text.find(space, i)) != npos;) text.replace(i, space.size(), " ");
  }
  return text;
}

Words words_of(std::string_view text) {
  Words words(1);
  unsigned char before = 0;
  for (const unsigned char c : text) {
    const bool is_gap = c <= ' ' || (std::ispunct(c) != 0 && c != '<' && c != '>');
    // `KiB` is one word, and `minSize` is two.
    const bool starts_word = std::isupper(c) && std::islower(before) && words.back().size() > 2;
    if ((is_gap || starts_word) && !words.back().empty()) words.emplace_back();
    if (!is_gap) words.back() += static_cast<char>(std::tolower(c));
    before = c;
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

std::optional<std::uint64_t> Number::whole(std::uint64_t scale) const {
  const long double product = value * static_cast<long double>(scale);
  const long double nearest = std::round(product);
  // The margin is for decimals that binary cannot hold, as in `3.2M`.
  if (product < 0 || std::abs(product - nearest) > product * 1e-18L) return std::nullopt;
  return nearest < 0x1p64L ? static_cast<std::uint64_t>(nearest)
                           : std::numeric_limits<std::uint64_t>::max();
}

std::optional<Number> parse_number(std::string_view cell) {
  if (cell.size() > longest_number) return std::nullopt;
  const std::string text =
      lowered(cell.substr(cell.starts_with('+') || cell.starts_with('-') ? 1 : 0));
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,' _"), text.size());
  std::string plain = text.substr(0, end);
  plain.erase(plain.find_last_not_of(' ') + 1);
  if (plain.find_first_of(digits) > 1) return std::nullopt;

  Number number;
  std::size_t point = plain.find_last_of(".,");
  if (point != npos && text[end] != 'e' && is_grouped(plain, plain[point])) {
    number.may_have_decimals = point <= 3;
    point = npos;
  }
  const std::string decimals = point == npos ? "" : '.' + plain.substr(point + 1);
  plain.resize(std::min(point, plain.size()));
  if (const std::size_t mark = plain.find_first_not_of(digits); mark != npos) {
    number.thousands_mark = plain[mark];
    if (!is_grouped(plain, plain[mark])) return std::nullopt;
    std::erase(plain, number.thousands_mark);
  }
  plain.append(decimals).append(text, end);
  const auto [stop, error] =
      std::from_chars(plain.data(), plain.data() + plain.size(), number.value);
  number.unit = stop;
  const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
  if (error != std::errc{} || !std::ranges::all_of(number.unit, is_letter)) return std::nullopt;
  if (cell.starts_with('-')) number.value = -number.value;
  return number;
}

bool is_number(std::string_view cell) {
  const std::optional<Number> number = parse_number(cell);
  return number && number->unit.empty();
}

std::uint64_t bytes_in(std::string_view unit) {
  std::uint64_t bytes = 1;
  for (const std::string_view prefix : {"", "kilo", "mega", "giga", "tera"}) {
    for (const std::string_view start : {prefix, prefix.substr(0, 1)}) {
      if (!unit.starts_with(start)) continue;
      if (is_among(unit.substr(start.size()), {"", "b", "ib", "byte", "bytes"})) return bytes;
    }
    bytes *= 1024;
  }
  return 0;
}

}  // namespace gpumalloc::bench
