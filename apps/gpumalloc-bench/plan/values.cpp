#include "apps/gpumalloc-bench/plan/values.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <numeric>
#include <set>
#include <system_error>

#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/digest.hpp"
#include "bench/inputs/graphs/graph.hpp"

namespace gpumalloc::driver {
namespace {

using bench::OptionKind;

// Both ends count: a size is drawn with 32 random bits.
constexpr std::uint64_t widest_size_range = std::uint64_t{4} << 30;
constexpr std::uint64_t deepest_block = 64;

/// From here up, dropping a part of a byte changes a number by less than a millionth.
constexpr std::uint64_t least_rounded_unit = std::uint64_t{1} << 20;
/// A share is read in these steps, so that a series of them is exact.
constexpr std::uint64_t steps_in_a_percent = 10'000;

enum class Unit : std::uint8_t { count, bytes, percent_steps };

Unit unit_of(OptionKind kind) {
  if (kind == OptionKind::share) return Unit::percent_steps;
  return kind == OptionKind::bytes || kind == OptionKind::sizes ? Unit::bytes : Unit::count;
}

/// Reads one number, and names it in every complaint.
class NumberReader {
 public:
  NumberReader(std::string_view place, std::string_view text, Unit unit)
      : place_(place), text_(text), unit_(unit) {}

  [[nodiscard]] std::uint64_t within(std::uint64_t least, std::uint64_t most) const {
    const std::uint64_t number = value();
    if (number < least) refuse(fmt::format("is too small; the least is {}", shown(least)));
    if (number > most) refuse(fmt::format("is too large; the most is {}", shown(most)));
    return number;
  }

  [[nodiscard]] std::uint64_t value() const {
    if (unit_ == Unit::percent_steps) {
      return scaled(text_.substr(0, text_.size() - (text_.ends_with('%') ? 1 : 0)),
                    steps_in_a_percent);
    }
    if (text_.find('^') != std::string_view::npos) return power();
    const std::size_t end = std::min(text_.find_first_not_of("0123456789."), text_.size());
    return scaled(text_.substr(0, end), multiplier(lower_case(text_.substr(end))));
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw UsageError(place_, fmt::format("'{}' {}", text_, cause));
  }

  [[noreturn]] void refuse_syntax() const {
    if (unit_ == Unit::percent_steps) refuse("is not a percentage, such as 50 or 99.9");
    refuse(unit_ == Unit::bytes ? "is not a number of bytes, such as 4096, 4KiB or 2^12"
                                : "is not a count, such as 2048, 100k or 2^20");
  }

  [[nodiscard]] std::string shown(std::uint64_t number) const {
    return unit_ == Unit::bytes ? bytes_text(number) : std::to_string(number);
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
    if (unit_ == Unit::bytes) {
      if (suffix.size() == 3 && suffix.ends_with("ib")) suffix.remove_suffix(2);
      if (suffix.size() < 3 && suffix.ends_with('b')) suffix.remove_suffix(1);
    }
    if (suffix.empty()) return 1;
    const std::size_t prefix = std::string_view("kmgt").find(suffix.front());
    if (suffix.size() != 1 || prefix == std::string_view::npos) refuse_syntax();
    return raised(unit_ == Unit::bytes ? 1024 : 1000, prefix + 1);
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
    if (may_group && unit_ != Unit::percent_steps && (!is_whole || parts[1] == "000")) {
      refuse(
          fmt::format("may have a thousands separator or a decimal point; write {}{}, or other "
                      "than three decimals",
                      without_point, text_.substr(decimal.size())));
    }
    if (is_whole) return product(numerator / (denominator / common), scale / common);
    if (unit_ == Unit::percent_steps) refuse("has more than four decimals");
    if (unit_ == Unit::count || scale < least_rounded_unit) refuse("is not a whole number");
    return product(numerator, scale / common) / (denominator / common);
  }

  std::string_view place_;
  std::string_view text_;
  Unit unit_;
};

class AxisReader {
 public:
  AxisReader(const bench::Option& option, std::string_view place)
      : option_(option), place_(place), unit_(unit_of(option.kind)) {}

  void read(std::string_view item) {
    if (item.empty()) throw UsageError(place_, "a value is empty");
    if (option_.kind == OptionKind::word || (!option_.words.empty() && starts_as_word(item))) {
      add(std::string(option_.words.at(find_name(place_, item, option_.words))));
    } else if (option_.kind == OptionKind::graph) {
      read_rmat(item);
    } else if (item.find(':') != std::string_view::npos) {
      read_series(item);
    } else if (option_.kind == OptionKind::block) {
      add(block(item));
    } else if (option_.kind == OptionKind::sizes && item.find('-', 1) != std::string_view::npos) {
      add(size_range(item));
    } else {
      add_number(number(item));
    }
  }

  [[nodiscard]] const Values& values() const { return values_; }

 private:
  [[noreturn]] void refuse(std::string_view item, std::string_view cause) const {
    throw UsageError(place_, fmt::format("'{}' {}", item, cause));
  }

  static bool starts_as_word(std::string_view item) {
    return std::isalpha(static_cast<unsigned char>(item.front())) != 0;
  }

  [[nodiscard]] std::uint64_t number(std::string_view text) const {
    const NumberReader reader(place_, text, unit_);
    if (unit_ != Unit::percent_steps) return reader.within(option_.least, option_.most);
    const std::uint64_t percent = reader.value() / steps_in_a_percent;
    if (percent < option_.least || percent >= option_.most) {
      refuse(text, fmt::format("must be at least {}, and below {}", option_.least, option_.most));
    }
    return reader.value();
  }

  void add(const bench::Value& value) {
    if (seen_.insert(value).second) values_.push_back(value);
    if (values_.size() > most_cases) {
      throw UsageError(place_, fmt::format("its values make more than {} cases", most_cases));
    }
    if (++with_repeats_ > most_cases_with_repeats) {
      throw UsageError(
          place_, fmt::format("has more than {} values with repeats", most_cases_with_repeats));
    }
  }

  void add_number(std::uint64_t value) {
    if (option_.kind == OptionKind::sizes) {
      add(bench::SizeRange{value, value});
    } else if (option_.kind == OptionKind::block) {
      add(simt::Extent{static_cast<unsigned>(value)});
    } else if (option_.kind == OptionKind::graph) {
      add(bench::rmat_source(static_cast<unsigned>(value)));
    } else if (option_.kind != OptionKind::share) {
      add(value);
    } else if (value % steps_in_a_percent == 0) {
      add(value / steps_in_a_percent);
    } else {
      add(static_cast<double>(value) / steps_in_a_percent);
    }
  }

  void read_rmat(std::string_view item) {
    if (!lower_case(item).starts_with(rmat_prefix)) refuse(item, "is not rmat:SCALE");
    const std::string_view scales = item.substr(rmat_prefix.size());
    if (scales.find(':') != std::string_view::npos) {
      read_series(scales);
    } else {
      add_number(number(scales));
    }
  }

  void read_series(std::string_view item) {
    const auto parts = split(item, ':');
    if (parts.size() != 3 || std::ranges::count(parts, "") > 0) {
      refuse(item, "is not a series, such as 4:64:4 or 16:4096:x2");
    }
    const std::uint64_t first = number(parts[0]);
    const std::uint64_t last = number(parts[1]);
    const bool multiplies = lower_case(parts[2]).starts_with('x');
    const std::uint64_t step = multiplies
                                   ? NumberReader(place_, parts[2].substr(1), Unit::count).value()
                                   : NumberReader(place_, parts[2], unit_).value();
    if (first > last) refuse(item, "ends before it starts");
    if (multiplies ? first == 0 || step < 2 : step == 0) refuse(item, "never advances");

    for (std::uint64_t value = first;; value = multiplies ? value * step : value + step) {
      add_number(value);
      if (multiplies ? value > last / step : step > last - value) return;
    }
  }

  [[nodiscard]] bench::SizeRange size_range(std::string_view item) const {
    const auto ends = split(item, '-');
    if (ends.size() != 2 || std::ranges::count(ends, "") > 0) {
      refuse(item, "is not a range of sizes, such as 16-4096");
    }
    const bench::SizeRange range{number(ends[0]), number(ends[1])};
    if (range.smallest > range.largest) refuse(item, "ends before it starts");
    if (range.largest - range.smallest >= widest_size_range) {
      refuse(item, fmt::format("spans more than {}", bytes_text(widest_size_range)));
    }
    return range;
  }

  [[nodiscard]] simt::Extent block(std::string_view item) const {
    const std::string lowered = lower_case(item);
    const auto parts = split(lowered, 'x');
    std::array<unsigned, 3> sides{1, 1, 1};
    if (parts.size() > sides.size() || std::ranges::count(parts, "") > 0) {
      refuse(item, "is not a block, such as 256, 16x16 or 8x8x4");
    }
    std::ranges::transform(parts, sides.begin(), [&](std::string_view side) {
      return static_cast<unsigned>(NumberReader(place_, side, Unit::count).within(1, option_.most));
    });
    const simt::Extent extent{sides[0], sides[1], sides[2]};
    if (extent.z > deepest_block) refuse(item, fmt::format("has a z above {}", deepest_block));
    if (extent.count() < option_.least || extent.count() > option_.most) {
      refuse(item, fmt::format("has {} threads; a block has {} to {}", extent.count(),
                               option_.least, option_.most));
    }
    return extent;
  }

  const bench::Option& option_;
  std::string_view place_;
  Unit unit_;
  Values values_;
  std::set<bench::Value> seen_;
  std::uint64_t with_repeats_ = 0;
};

std::uint64_t digest_of(const bench::SizeHistogram& histogram) {
  bench::Digest digest;
  for (const auto& [size, count] : histogram.bins) {
    digest.add(size);
    digest.add(count);
  }
  return digest.value();
}

}  // namespace

std::uint64_t parse_count(const Entry& entry, std::uint64_t least, std::uint64_t most) {
  return NumberReader(entry.place, entry.text, Unit::count).within(least, most);
}

double parse_real(const Entry& entry, std::string_view unit, double most) {
  const std::string_view text = entry.text;
  const std::string_view digits =
      text.ends_with(unit) ? text.substr(0, text.size() - unit.size()) : text;
  double number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  const bool in_range = number >= 0 && number <= most;  // False for NaN.
  if (error != std::errc{} || end != digits.end() || !in_range) {
    throw UsageError(entry.place, fmt::format("'{}' is not a number from 0 to {}", text, most));
  }
  return number;
}

Values parse_axis(const bench::Option& option, const Entry& list) {
  refuse_ambiguous_commas(option, list);
  AxisReader reader(option, list.place);
  for (const std::string_view item : split(list.text, ',')) reader.read(item);
  return reader.values();
}

std::string value_text(const bench::Value& value) {
  if (const auto* word = std::get_if<std::string>(&value)) return *word;
  if (const auto* range = std::get_if<bench::SizeRange>(&value)) {
    if (range->smallest == range->largest) return std::to_string(range->largest);
    return fmt::format("{}-{}", range->smallest, range->largest);
  }
  if (const auto* block = std::get_if<simt::Extent>(&value)) {
    if (block->z > 1) return fmt::format("{}x{}x{}", block->x, block->y, block->z);
    if (block->y > 1) return fmt::format("{}x{}", block->x, block->y);
    return std::to_string(block->x);
  }
  if (const auto* graph = std::get_if<bench::GraphSource>(&value)) {
    if (graph->rmat_scale == 0) return fmt::format("file:{:016x}", graph->digest);
    return fmt::format("{}{}", rmat_prefix, graph->rmat_scale);
  }
  if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value)) {
    return fmt::format("histogram:{:016x}", digest_of(*histogram));
  }
  if (const auto* fraction = std::get_if<double>(&value)) return fmt::format("{}", *fraction);
  return std::to_string(std::get<std::uint64_t>(value));
}

std::string path_of(const bench::Value& value) {
  if (const auto* graph = std::get_if<bench::GraphSource>(&value)) return graph->path;
  if (const auto* histogram = std::get_if<bench::SizeHistogram>(&value)) return histogram->path;
  return "";
}

}  // namespace gpumalloc::driver
