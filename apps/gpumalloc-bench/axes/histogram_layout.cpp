#include "apps/gpumalloc-bench/axes/histogram_layout.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t most_title_rows = 1000;

/// How surely a heading names a column. `derived` is one worked out from another, as a total is.
enum class Rank : std::uint8_t { none, derived, likely, named, exact };

struct Claim {
  Rank size = Rank::none;
  Rank count = Rank::none;
};

Claim claim_of(std::string_view heading) {
  const std::string name = lower_case(heading);
  const auto has = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts,
                               [&](auto part) { return name.find(part) != std::string::npos; });
  };
  const auto unless = [](bool is_derived, Rank rank) { return is_derived ? Rank::derived : rank; };
  const bool is_share = has({"cumul", "percent", "%"});
  const bool is_sum = is_share || has({"total", "sum"});

  if (name == "size") return {.size = Rank::exact};
  if (name == "count") return {.count = Rank::exact};
  // Before `size`, for a pivot table's `Count of size`.
  if (has({"count", "freq"})) return {.count = unless(is_share, Rank::named)};
  // A size class may be a size or an index, so beside `bytes` neither wins.
  if (has({"size"})) return {.size = unless(is_sum, has({"class"}) ? Rank::likely : Rank::named)};
  if (has({"bytes"})) return {.size = unless(is_sum, Rank::likely)};
  if (name == "n" ||
      has({"num", "calls", "requests", "allocs", "allocations", "occurrences", "weight"})) {
    return {.count = unless(is_share, Rank::likely)};
  }
  return {};
}

std::string unit_of(std::string_view heading) {
  std::string name = lower_case(heading);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalpha(c) == 0; }, ' ');
  for (const std::string_view word : split(name, ' ')) {
    for (const std::string_view unit : {"kib", "kb", "kbytes", "kilobytes", "mib", "mb", "mbytes",
                                        "megabytes", "gib", "gb", "gbytes", "gigabytes"}) {
      if (word == unit || word == formatted("size{}", unit)) return formatted("{}ib", unit.front());
    }
  }
  return "";
}

std::vector<std::size_t> filled_columns(const Cells& cells) {
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (!cells[column].empty()) columns.push_back(column);
  }
  return columns;
}

/// Empty if no heading makes the claim, or if two make it equally.
std::optional<std::size_t> best_column(const Cells& headings, Rank Claim::* claim) {
  std::vector<Rank> claims;
  for (const std::string& heading : headings) claims.push_back(claim_of(heading).*claim);
  const auto best = std::ranges::max_element(claims);
  if (*best == Rank::none || std::ranges::count(claims, *best) > 1) return std::nullopt;
  return static_cast<std::size_t>(best - claims.begin());
}

std::optional<HistogramLayout> as_headings(const Cells& cells, char delimiter) {
  const std::vector<std::size_t> filled = filled_columns(cells);
  if (filled.size() < 2 || std::ranges::any_of(cells, looks_numeric)) return std::nullopt;
  std::optional<std::size_t> size = best_column(cells, &Claim::size);
  std::optional<std::size_t> count = best_column(cells, &Claim::count);
  // Of two columns, naming one is enough; but two words may be a title.
  if (filled.size() == 2 && delimiter != ' ') {
    if (size && !count) count = filled[0] + filled[1] - *size;
    if (count && !size) size = filled[0] + filled[1] - *count;
  }
  if (!size || !count) return std::nullopt;
  return HistogramLayout{delimiter, *size, *count, cells.size(), 0, cells, unit_of(cells[*size])};
}

/// As NumPy writes them: `# count,size`. Prose that has both words is not taken for them.
std::optional<HistogramLayout> as_commented_headings(const Cells& cells, char delimiter) {
  const auto is_one_name = [](const std::string& cell) {
    const Claim claim = claim_of(cell);
    return std::max(claim.size, claim.count) > Rank::none && cell.find(' ') >= cell.find(" (");
  };
  return std::ranges::all_of(cells, is_one_name) ? as_headings(cells, delimiter) : std::nullopt;
}

std::optional<HistogramLayout> as_numbers(const Cells& cells, char delimiter) {
  const std::vector<std::size_t> filled = filled_columns(cells);
  if (filled.size() < 2 || !looks_numeric(cells[filled[0]]) || !looks_numeric(cells[filled[1]])) {
    return std::nullopt;
  }
  return HistogramLayout{delimiter, filled[0], filled[1], filled[1] + 1};
}

template <class Reading>
std::optional<HistogramLayout> with_any_delimiter(const SheetRow& row, Reading reading) {
  for (const char delimiter : cell_delimiters) {
    if (auto layout = reading(split_cells(row.text, delimiter), delimiter)) return layout;
  }
  return std::nullopt;
}

bool has_numbers(const SheetRow& row, const HistogramLayout& layout) {
  Cells cells = split_cells(row.text, layout.delimiter);
  // Between blanks, a heading of two words looks like two columns.
  if (layout.delimiter == ' ' && cells.size() < layout.width) return false;
  cells.resize(layout.width);
  return looks_numeric(cells[layout.size_column]) && looks_numeric(cells[layout.count_column]);
}

/// With no headings to end the titles, a row that may be a faulty bin is not passed over.
std::size_t first_with_a_number(std::span<const SheetRow> rows, char delimiter) {
  const auto found = std::ranges::find_if(rows, [&](const SheetRow& row) {
    if (row.is_comment) return false;
    const Cells cells = split_cells(row.text, delimiter);
    return (!cells.empty() && looks_numeric(cells[0])) ||
           (cells.size() == 2 && looks_numeric(cells[1]));
  });
  return static_cast<std::size_t>(found - rows.begin());
}

}  // namespace

HistogramLayout find_layout(const std::string& path, std::span<const SheetRow> rows) {
  std::optional<HistogramLayout> named;
  bool is_firm = false;  // Else what passed for headings may have been a title or a comment.
  for (std::size_t index = 0; index < std::min(rows.size(), most_title_rows); ++index) {
    const SheetRow& row = rows[index];
    if (named && !row.is_comment && has_numbers(row, *named)) break;
    if (auto headings =
            with_any_delimiter(row, row.is_comment ? as_commented_headings : as_headings)) {
      named = headings;
      named->first_row = index + 1;
      is_firm = !row.is_comment && named->delimiter != ' ';
    } else if (auto unnamed = with_any_delimiter(row, as_numbers); unnamed && !row.is_comment) {
      if (is_firm) break;
      if (named && named->delimiter == unnamed->delimiter &&
          named->count_column < named->size_column) {
        throw bench::BadFile(path, rows[named->first_row - 1].line,
                             "this may be a title, or headings that put the count first; head two "
                             "columns 'size' and 'count'");
      }
      unnamed->first_row = first_with_a_number(rows.first(index), unnamed->delimiter);
      return *unnamed;
    }
  }
  if (named) return *named;
  const std::size_t suspect = first_with_a_number(rows, ',');
  if (suspect == rows.size()) throw bench::BadFile(path, 0, "no row has a size and a count");
  throw bench::BadFile(path, rows[suspect].line,
                       bench::excerpt(rows[suspect].text) + " is not a size and a count");
}

}  // namespace gpumalloc::driver
