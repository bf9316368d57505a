#include "bench/graphs/headings.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace gpumalloc::bench {
namespace {

/// Any character beyond ASCII counts as a letter.
bool is_name(std::string_view text) {
  if (text.empty()) return false;
  const auto first = static_cast<unsigned char>(text.front());
  return std::isalpha(first) != 0 || first > 127;
}

/// Such as `source,target`, or `Node 1,Node 2`.
bool is_heading(const Columns& line) {
  return is_name(line[1]) || (is_name(line[0]) && is_name(line[2]));
}

std::optional<std::size_t> column_named(const Columns& heading,
                                        std::initializer_list<std::string_view> names) {
  for (std::size_t column = 0; column < heading.size(); ++column) {
    if (std::ranges::count(names, heading.word(column)) > 0) return column;
  }
  return std::nullopt;
}

[[noreturn]] void refuse_as_edge(const std::string& path, const WordRow& row) {
  throw BadFile(path, row.line,
                "the source " + excerpt(Columns(row.text)[0]) +
                    " is not a whole number; below a title, head the ids 'source' and 'target'");
}

}  // namespace

bool starts_with_word(const Columns& line) { return is_name(line[line[0].empty() ? 1 : 0]); }

Ends ends_under(const std::string& path, std::span<const WordRow> rows) {
  // One word is no edge and no heading.
  while (!rows.empty() && Columns(rows.front().text).size() == 1) rows = rows.subspan(1);
  if (rows.empty()) return {};

  const Columns heading(rows.back().text);
  const auto source = column_named(heading, {"source", "src", "from", "fromnodeid"});
  const auto target =
      column_named(heading, {"target", "dst", "dest", "destination", "to", "tonodeid"});
  if (source && target) return {*source, *target};

  if (!is_heading(Columns(rows.front().text))) refuse_as_edge(path, rows.front());
  if (rows.size() > 1) refuse_as_edge(path, rows[1]);
  // Another column of numbers, such as the row's, would pass for ids.
  if (heading[0].empty() || source.value_or(0) != 0 || target.value_or(1) != 1) {
    throw BadFile(path, rows.back().line,
                  "the ids are not in the first two columns; head them 'source' and 'target'");
  }
  return {};
}

}  // namespace gpumalloc::bench
