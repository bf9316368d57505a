#include "apps/gpumalloc-bench/plan/values.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <set>
#include <system_error>

#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/digest.hpp"
#include "bench/inputs/graphs/graph.hpp"
#include "bench/number_reader.hpp"

namespace gpumalloc::driver {
namespace {

using bench::NumberUnit;
using bench::OptionKind;
using bench::steps_in_a_percent;

// Both ends count: a size is drawn with 32 random bits.
constexpr std::uint64_t widest_size_range = std::uint64_t{4} << 30;
constexpr std::uint64_t deepest_block = 64;

NumberUnit unit_of(OptionKind kind) {
  if (kind == OptionKind::share) return NumberUnit::percent_steps;
  return kind == OptionKind::bytes || kind == OptionKind::sizes ? NumberUnit::bytes
                                                                : NumberUnit::count;
}

std::uint64_t read_number(std::string_view place, std::string_view text, NumberUnit unit) try {
  return bench::NumberReader(text, unit).value();
} catch (const bench::BadNumber& error) {
  throw UsageError(place, error.what());
}

std::uint64_t read_number_within(std::string_view place, std::string_view text, NumberUnit unit,
                                 std::uint64_t least, std::uint64_t most) {
  const std::uint64_t number = read_number(place, text, unit);
  if (number >= least && number <= most) return number;
  const std::uint64_t limit = number < least ? least : most;
  throw UsageError(
      place,
      fmt::format("'{}' {} {}", text,
                  number < least ? "is too small; the least is" : "is too large; the most is",
                  unit == NumberUnit::bytes ? bytes_text(limit) : std::to_string(limit)));
}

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
    if (unit_ != NumberUnit::percent_steps) {
      return read_number_within(place_, text, unit_, option_.least, option_.most);
    }
    const std::uint64_t steps = read_number(place_, text, unit_);
    const std::uint64_t percent = steps / steps_in_a_percent;
    if (percent < option_.least || percent >= option_.most) {
      refuse(text, fmt::format("must be at least {}, and below {}", option_.least, option_.most));
    }
    return steps;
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
                                   ? read_number(place_, parts[2].substr(1), NumberUnit::count)
                                   : read_number(place_, parts[2], unit_);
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
      return static_cast<unsigned>(
          read_number_within(place_, side, NumberUnit::count, 1, option_.most));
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
  NumberUnit unit_;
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
  return read_number_within(entry.place, entry.text, NumberUnit::count, least, most);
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
