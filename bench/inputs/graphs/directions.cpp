#include "bench/inputs/graphs/directions.hpp"

#include <algorithm>

namespace gpumalloc::bench {
namespace {

constexpr std::string_view hint = "is not understood; mark each row 'Directed' or 'Undirected'";

bool says(std::string_view cell, const std::string& word) { return words_of(cell) == Words{word}; }

}  // namespace

Directions::Directions(const TextFile& file, const Table& table, std::size_t source,
                       std::size_t target)
    : file_(file) {
  read_notes(table);
  const Row& headings = table.headings();
  for (const std::size_t column : table.columns()) {
    if (column == source || column == target) continue;
    const auto has_direction = [&](const Row& row) {
      return says(row.cells[column], "directed") || says(row.cells[column], "undirected");
    };
    const auto is_about_direction = [](const std::string& word) {
      return is_among(word, {"directed", "undirected", "direction", "bidirectional", "oneway"});
    };
    if (std::ranges::any_of(table.sample(), has_direction)) {
      column_ = column;
    } else if (!headings.cells.empty() &&
               std::ranges::any_of(words_of(headings.cells[column]), is_about_direction)) {
      refuse_cell(file, headings, column, "column", hint);
    }
  }
}

void Directions::read_notes(const Table& table) {
  bool says_directed = false;
  std::uint64_t doubtful_line = 0;
  for (auto [line, words] : table.notes()) {
    words.resize(std::max<std::size_t>(words.size(), 2));
    const bool is_statement = is_among(words[1], {"", "graph", "network"});
    if (words[0] == "bip") {
      file_.refuse(line,
                   "the two sides of this bipartite graph share their ids; number them "
                   "apart, and delete this line");
    }
    if (words[0] == "sym" || (words[0] == "undirected" && is_statement)) {
      all_undirected_ = true;
    } else if (words[0] == "asym" || (words[0] == "directed" && is_statement)) {
      says_directed = true;
    } else if (std::ranges::count(words, "undirected") + std::ranges::count(words, "symmetric") >
               0) {
      doubtful_line = line;
    }
    if (says_directed && all_undirected_) {
      file_.refuse(line, "the graph is called both directed and undirected; delete one line");
    }
  }
  if (doubtful_line != 0 && !says_directed && !all_undirected_) {
    file_.refuse(doubtful_line,
                 "this may mean that edges go both ways; add the line '# Undirected "
                 "graph' or '# Directed graph' at the top");
  }
}

bool Directions::is_undirected(const Row& row) {
  const bool undirected = column_ ? says(row.cells[*column_], "undirected") : all_undirected_;
  if (column_ && !undirected && !says(row.cells[*column_], "directed")) {
    refuse_cell(file_, row, *column_, "direction", hint);
  }
  undirected_rows_ += undirected ? 1 : 0;
  return undirected;
}

std::string Directions::summary() const {
  if (undirected_rows_ == 0) return "directed";
  return counted(undirected_rows_, "undirected row", "undirected rows") + " mirrored";
}

}  // namespace gpumalloc::bench
