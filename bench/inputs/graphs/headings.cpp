#include "bench/inputs/graphs/headings.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "bench/inputs/whole_number.hpp"

namespace gpumalloc::bench {
namespace {

/// Any character beyond ASCII counts as a letter.
bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c > 127; }

bool is_name(std::string_view text) { return !text.empty() && is_letter(text.front()); }

/// Such as `source,target`, or `Node 1,Node 2`.
bool is_heading(const Columns& line) {
  return is_name(line[1]) || (is_name(line[0]) && is_name(line[2]));
}

/// With `_` for the blanks within a cell, which would part it into columns.
std::string with_cells_joined(std::string text) {
  constexpr std::size_t npos = std::string::npos;
  constexpr std::string_view cell_ends = ",;|\t\"";
  const auto ends_cell = [&](std::size_t at) { return cell_ends.find(text[at]) != npos; };
  for (std::size_t blank = text.find(' ', text.find_first_not_of(' ')); blank != npos;) {
    const std::size_t next = text.find_first_not_of(' ', blank);
    if (next != npos && !ends_cell(blank - 1) && !ends_cell(next)) {
      text.replace(blank, next - blank, next - blank, '_');
    }
    blank = text.find(' ', next);
  }
  return text;
}

struct Match {
  std::size_t column = 0;
  bool is_one_of_several = false;
};

/// A cell that is one of the names, or else the first that starts with one, as `source id` does.
std::optional<Match> column_named(const Columns& heading,
                                  std::initializer_list<std::string_view> names) {
  std::optional<Match> match;
  for (std::size_t column = 0; column < heading.size(); ++column) {
    const std::string cell = heading.word(column);
    const std::string_view word(cell.begin(), std::ranges::find_if_not(cell, is_letter));
    if (std::ranges::count(names, word) == 0) continue;
    if (word == cell) return Match{column};
    match = Match{match ? match->column : column, match.has_value()};
  }
  return match;
}

/// Headings of a column that may number the rows.
constexpr std::array<std::string_view, 6> counters{"", "id", "idx", "index", "edge", "edge_id"};

/// What a row says of the ends, if it is taken for headings.
struct Headings {
  explicit Headings(const WordRow& row) {
    const std::string joined = with_cells_joined(row.text);
    are_delimited = Columns(joined).size() > 1;
    const Columns cells(are_delimited ? joined : row.text);
    size = cells.size();
    starts_with_counter = size > 2 && std::ranges::count(counters, cells.word(0)) > 0;
    source = column_named(cells, {"source", "src", "from", "fromnodeid"});
    target = column_named(cells, {"target", "dst", "dest", "destination", "to", "tonodeid"});
  }

  [[nodiscard]] bool name_both_ends() const { return source && target; }
  [[nodiscard]] Ends ends() const {
    return {source ? source->column : Ends{}.source, target ? target->column : Ends{}.target};
  }

  /// Whether ends that are not the first two columns can be trusted.
  [[nodiscard]] bool are_certain(const Columns& edge) const {
    if (!source || !target || source->is_one_of_several || target->is_one_of_several) return false;
    // Between blanks, a heading of two words looks like two columns.
    return are_delimited || edge.size() == 0 || edge.size() == size;
  }

  bool are_delimited;
  std::size_t size;
  bool starts_with_counter;
  std::optional<Match> source;
  std::optional<Match> target;
};

/// Up to the last that is not empty. Only `delimiter` parts them, so `0,5` between semicolons is
/// one.
std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char c : line) {
    if (c == '"') {
      is_quoted = !is_quoted;
    } else if (c == delimiter && !is_quoted) {
      if (delimiter != ' ' || !cells.back().empty()) cells.emplace_back();
    } else if (c != ' ') {
      cells.back() += c;
    }
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// R writes a table's row names in a first column that has no heading.
bool may_start_with_row_name(std::string_view edge, std::string_view heading, Ends ends) {
  const std::size_t first_delimiter = heading.find_first_of("\t;|,");
  const char delimiter = first_delimiter == std::string_view::npos ? ' ' : heading[first_delimiter];
  const std::vector<std::string> cells = cells_of(edge, delimiter);
  const auto next_is_id = [&](std::size_t column) {
    return column + 1 < cells.size() && whole_number(cells[column + 1]).has_value();
  };
  return cells.size() == cells_of(heading, delimiter).size() + 1 && next_is_id(ends.source) &&
         next_is_id(ends.target);
}

[[noreturn]] void refuse_as_edge(const std::string& path, const WordRow& row,
                                 std::string_view hint = {}) {
  throw BadFile(
      path, row.line,
      ("the source " + excerpt(Columns(row.text)[0]) + " is not a whole number").append(hint));
}

/// For rows whose last does not name both ends.
void refuse_unless_one_heading(const std::string& path, std::span<const WordRow> rows) {
  for (std::size_t row = rows.size() - 1; row > 0; --row) {
    if (Headings(rows[row - 1]).name_both_ends()) refuse_as_edge(path, rows[row]);
  }
  constexpr std::string_view hint = "; below a title, head the ids 'source' and 'target'";
  if (!is_heading(Columns(rows.front().text))) refuse_as_edge(path, rows.front(), hint);
  if (rows.size() > 1) refuse_as_edge(path, rows[1], hint);
}

}  // namespace

bool starts_with_word(const Columns& line) { return is_name(line[line[0].empty() ? 1 : 0]); }

Ends ends_under(const std::string& path, std::span<const WordRow> rows, std::string_view edge) {
  // One word is no edge and no heading.
  while (!rows.empty() && Columns(rows.front().text).size() == 1) rows = rows.subspan(1);
  if (rows.empty()) return {};

  const Headings headings(rows.back());
  if (!headings.name_both_ends()) refuse_unless_one_heading(path, rows);
  // Another column of numbers, such as the row's, would pass for ids.
  if (may_start_with_row_name(edge, rows.back().text, headings.ends())) {
    throw BadFile(path, rows.back().line,
                  "one column has no heading, and may be the rows' names; head every column");
  }
  if ((headings.starts_with_counter || headings.ends() != Ends{}) &&
      !headings.are_certain(Columns(edge))) {
    throw BadFile(path, rows.back().line,
                  "the ids may not be in the first two columns; head them 'source' and 'target'");
  }
  return headings.ends();
}

}  // namespace gpumalloc::bench
