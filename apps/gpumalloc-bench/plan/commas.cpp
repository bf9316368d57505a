#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdint>
#include <functional>
#include <vector>

#include "apps/gpumalloc-bench/plan/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
/// A number with more is beyond the limit of every option.
constexpr std::size_t most_groups = 5;
/// Up to here, a number that has groups has a leading zero in one, as 1,024 does.
constexpr std::uint64_t largest_with_leading_zero = 1099;

std::string_view digits_after(std::string_view list, std::size_t comma) {
  const std::string_view rest = list.substr(comma + 1);
  return rest.substr(0, rest.find_first_not_of(decimal_digits));
}

/// Empty unless they are the start of a number, which an exponent or a fraction is not.
std::string_view digits_before(std::string_view list, std::size_t comma) {
  const std::string_view before = list.substr(0, comma);
  const std::size_t start = before.find_last_not_of(decimal_digits) + 1;
  const bool starts_number =
      start == 0 || std::string_view(", -:").find(before[start - 1]) != std::string_view::npos;
  return starts_number ? before.substr(start) : "";
}

/// A part of a list that has the form of a number with thousands separators.
struct Grouped {
  std::string_view text;
  std::vector<std::uint64_t> groups;

  [[nodiscard]] std::uint64_t as_one() const {
    std::uint64_t number = 0;
    for (const std::uint64_t group : groups) number = number * 1000 + group;
    return number;
  }

  /// In a longer list of small numbers, such a form is likely to be an accident.
  [[nodiscard]] bool may_be_one_number(bool list_has_other_items) const {
    if (groups.front() == 0 || groups.size() > most_groups) return false;
    if (std::ranges::all_of(groups, std::has_single_bit<std::uint64_t>)) return false;
    if (list_has_other_items) return std::has_single_bit(as_one());
    const bool rises = std::ranges::adjacent_find(groups, std::greater_equal()) == groups.end();
    const bool are_alike = groups.front() >= 100 ||
                           std::ranges::all_of(groups, [](auto group) { return group % 8 == 0; });
    return !rises || !are_alike || as_one() % 1024 == 0;
  }
};

std::vector<Grouped> find_grouped(std::string_view list) {
  std::vector<Grouped> found;
  for (std::size_t comma = 0; (comma = list.find(',', comma)) != std::string_view::npos;) {
    const std::string_view first = digits_before(list, comma);
    if (first.empty() || first.size() > 3 || digits_after(list, comma).size() != 3) {
      ++comma;
      continue;
    }
    const std::size_t start = comma - first.size();
    while (list.substr(comma).starts_with(',') && digits_after(list, comma).size() == 3) comma += 4;
    Grouped& grouped = found.emplace_back(Grouped{list.substr(start, comma - start), {}});
    for (const std::string_view group : split(grouped.text, ',')) {
      grouped.groups.push_back(std::stoull(std::string(group)));
    }
  }
  return found;
}

/// `1,5M` and `99,9`, but not `4,4k`.
bool may_be_decimal(const bench::Option& option, std::string_view list, std::size_t comma) {
  const std::string_view whole = digits_before(list, comma);
  const std::string_view fraction = digits_after(list, comma);
  const bool has_one_decimal = fraction.size() == 1 && fraction != "0";
  const std::string_view next = list.substr(comma + 1 + fraction.size(), 1);
  if (option.kind == bench::OptionKind::share) {
    if (next == "." || next == ":") return false;
    return (whole.size() == 2 && has_one_decimal) || (whole == "99" && fraction == "99");
  }
  if (whole.size() != 1 || whole == "0" || !has_one_decimal) return false;
  const auto is_power_of_two = [](std::string_view digit) {
    return std::has_single_bit(static_cast<unsigned>(digit.front() - '0'));
  };
  const bool has_unit = next.find_first_of("kKmMgGtT") == 0;
  return has_unit && !(is_power_of_two(whole) && is_power_of_two(fraction));
}

[[noreturn]] void refuse_comma(const Entry& entry, std::string_view text,
                               std::string_view separator) {
  const std::vector<std::string_view> views = split(text, ',');
  const std::vector<std::string> parts(views.begin(), views.end());
  throw UsageError(
      entry.place,
      fmt::format("{} may be one number or a list; write {} for the number, or {} for the list",
                  bench::excerpt(text), bench::excerpt(join(parts, separator)),
                  bench::excerpt(join(parts, ", "))));
}

}  // namespace

void refuse_ambiguous_commas(const bench::Option& option, const Entry& entry) {
  const std::string_view list = entry.text;
  const std::vector<Grouped> found = find_grouped(list);
  auto other_items = static_cast<std::size_t>(std::ranges::count(list, ',')) + 1;
  for (const Grouped& each : found) other_items -= std::min(other_items, each.groups.size());
  for (const Grouped& each : found) {
    if (each.text.find(",0") != std::string_view::npos ||
        (option.most > largest_with_leading_zero && each.may_be_one_number(other_items > 0))) {
      refuse_comma(entry, each.text, "");
    }
  }
  for (std::size_t comma = 0; (comma = list.find(',', comma)) != std::string_view::npos; ++comma) {
    if (!may_be_decimal(option, list, comma)) continue;
    const std::size_t start = comma - digits_before(list, comma).size();
    refuse_comma(entry, list.substr(start, list.find(',', comma + 1) - start), ".");
  }
}

std::string join_values(std::span<const std::string> values) {
  const auto is_digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  std::string list;
  for (const std::string& value : values) {
    const bool digits_meet =
        !list.empty() && !value.empty() && is_digit(list.back()) && is_digit(value.front());
    if (&value != values.data()) list += digits_meet ? ", " : ",";
    list += value;
  }
  return list;
}

}  // namespace gpumalloc::driver
