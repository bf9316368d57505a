#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "bench/text.hpp"

// How numbers are typed, in the driver's options and in the preloaded library's variables.
namespace gpumalloc::bench {

/// A share is read in these steps, so that a series of them is exact.
inline constexpr std::uint64_t steps_in_a_percent = 10'000;

enum class NumberUnit : std::uint8_t { count, bytes, percent_steps };

struct BadNumber : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads one number, and names it in every complaint.
class NumberReader {
 public:
  NumberReader(std::string_view text, NumberUnit unit) : text_(text), unit_(unit) {}

  /// Throws BadNumber.
  [[nodiscard]] std::uint64_t value() const {
    if (unit_ == NumberUnit::percent_steps) {
      return scaled(text_.substr(0, text_.size() - (text_.ends_with('%') ? 1 : 0)),
                    steps_in_a_percent);
    }
    if (text_.find('^') != std::string_view::npos) return power();
    const std::size_t end = std::min(text_.find_first_not_of("0123456789."), text_.size());
    return scaled(text_.substr(0, end), multiplier(lower_case(text_.substr(end))));
  }

 private:
  /// From here up, dropping a part of a byte changes a number by less than a millionth.
  static constexpr std::uint64_t least_rounded_unit = std::uint64_t{1} << 20;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw BadNumber(("'" + std::string(text_) + "' ").append(cause));
  }

  [[noreturn]] void refuse_syntax() const {
    if (unit_ == NumberUnit::percent_steps) refuse("is not a percentage, such as 50 or 99.9");
    refuse(unit_ == NumberUnit::bytes ? "is not a number of bytes, such as 4096, 4KiB or 2^12"
                                      : "is not a count, such as 2048, 100k or 2^20");
  }

  [[nodiscard]] std::uint64_t digits(std::string_view text) const {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc::result_out_of_range) refuse("overflows 64 bits");
    if (error != std::errc{} || end != text.end()) refuse_syntax();
    return number;
  }

  [[nodiscard]] std::uint64_t product(std::uint64_t a, std::uint64_t b) const {
    std::uint64_t result = 0;
    if (__builtin_mul_overflow(a, b, &result)) refuse("overflows 64 bits");
    return result;
  }

  [[nodiscard]] std::uint64_t raised(std::uint64_t base, std::uint64_t exponent) const {
    std::uint64_t result = 1;
    for (; exponent > 0; --exponent) result = product(result, base);
    return result;
  }

  [[nodiscard]] std::uint64_t power() const {
    const auto parts = split(text_, '^');
    if (parts.size() != 2 || digits(parts[0]) < 2) refuse_syntax();
    return raised(digits(parts[0]), digits(parts[1]));
  }

  [[nodiscard]] std::uint64_t multiplier(std::string_view suffix) const {
    if (unit_ == NumberUnit::bytes) {
      if (suffix.size() == 3 && suffix.ends_with("ib")) suffix.remove_suffix(2);
      if (suffix.size() < 3 && suffix.ends_with('b')) suffix.remove_suffix(1);
    }
    if (suffix.empty()) return 1;
    const std::size_t prefix = std::string_view("kmgt").find(suffix.front());
    if (suffix.size() != 1 || prefix == std::string_view::npos) refuse_syntax();
    return raised(unit_ == NumberUnit::bytes ? 1024 : 1000, prefix + 1);
  }

  /// In integers, so that `3.2M` is exact.
  [[nodiscard]] std::uint64_t scaled(std::string_view decimal, std::uint64_t scale) const {
    const auto parts = split(decimal, '.');
    if (parts.size() == 1) return product(digits(decimal), scale);
    if (parts.size() > 2 || parts[0].empty() || parts[1].empty()) refuse_syntax();
    const std::string without_point = std::string(parts[0]).append(parts[1]);
    const std::uint64_t numerator = digits(without_point);
    const std::uint64_t denominator = raised(10, parts[1].size());
    const std::uint64_t common = std::gcd(scale, denominator);
    const bool is_whole = numerator % (denominator / common) == 0;
    // Much of the world writes 100.000 for 100,000. Nobody means that by 1.125GiB.
    const bool may_group = parts[1].size() == 3 && parts[0].size() <= 3 && parts[0].front() != '0';
    if (may_group && unit_ != NumberUnit::percent_steps && (!is_whole || parts[1] == "000")) {
      refuse("may have a thousands separator or a decimal point; write " + without_point +
             std::string(text_.substr(decimal.size())) + ", or other than three decimals");
    }
    if (is_whole) return product(numerator / (denominator / common), scale / common);
    if (unit_ == NumberUnit::percent_steps) refuse("has more than four decimals");
    if (unit_ == NumberUnit::count || scale < least_rounded_unit) refuse("is not a whole number");
    return product(numerator, scale / common) / (denominator / common);
  }

  std::string_view text_;
  NumberUnit unit_;
};

}  // namespace gpumalloc::bench
