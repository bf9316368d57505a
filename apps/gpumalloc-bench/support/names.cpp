#include "apps/gpumalloc-bench/support/names.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/backend_names.hpp"

namespace gpumalloc::driver {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names) {
  const std::string wanted = bench::canonical_name(typed);
  // A name that contains what was typed comes first: `cuda` is fewer edits from `bump`.
  return *std::ranges::min_element(names, {}, [&](std::string_view name) {
    return std::pair(name.find(wanted) == std::string_view::npos, edit_distance(wanted, name));
  });
}

std::optional<std::size_t> index_of_name(std::string_view typed,
                                         std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, bench::canonical_name(typed), bench::canonical_name);
  if (found == names.end()) return std::nullopt;
  return static_cast<std::size_t>(found - names.begin());
}

bool lists_word(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ','), word, lower_case) > 0;
}

std::size_t find_name(std::string_view option, std::string_view typed,
                      std::span<const std::string_view> names) {
  if (typed.empty()) throw UsageError(option, "a name is empty");
  if (const std::optional<std::size_t> index = index_of_name(typed, names)) return *index;
  throw UsageError(option, fmt::format("unknown name '{}'; did you mean '{}'?", typed,
                                       nearest_name(typed, names)));
}

std::vector<std::size_t> find_names(std::string_view option, std::string_view list,
                                    std::span<const std::string_view> names,
                                    std::span<const std::string_view> not_in_all) {
  std::vector<std::size_t> indices;
  const auto add = [&](std::size_t index) {
    if (std::ranges::count(indices, index) == 0) indices.push_back(index);
  };
  for (const std::string_view typed : split(list, ',')) {
    if (bench::canonical_name(typed) != "all") {
      add(find_name(option, typed, names));
      continue;
    }
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (std::ranges::count(not_in_all, names[index]) == 0) add(index);
    }
  }
  return indices;
}

}  // namespace gpumalloc::driver
