#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What the text of one cell says: its words, or its number.
namespace gpumalloc::bench {

using Words = std::vector<std::string>;

/// In lower case, and with plain spaces.
std::string lowered(std::string_view cell);

/// In lower case, without punctuation: `allocSize (KiB)` has `alloc`, `size` and `kib`.
Words words_of(std::string_view text);

inline bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// A number as any locale shows it, such as `12`, `1.2E+01`, `1.024,00` or `4 KiB`.
struct Number {
  long double value = 0;
  std::string unit;         ///< In lower case.
  char thousands_mark = 0;  ///< Zero if it has none.
  /// As in `1.024`. `value` is what it is worth if the mark is of thousands.
  bool may_have_decimals = false;

  /// Times `scale`, if that is a whole number. One beyond 64 bits gives the largest.
  [[nodiscard]] std::optional<std::uint64_t> whole(std::uint64_t scale = 1) const;
};

std::optional<Number> parse_number(std::string_view cell);

/// With no unit.
bool is_number(std::string_view cell);

/// The bytes in `k`, `kib`, `mb`, `bytes` and the like, or zero if it is no such unit.
std::uint64_t bytes_in(std::string_view unit);

}  // namespace gpumalloc::bench
