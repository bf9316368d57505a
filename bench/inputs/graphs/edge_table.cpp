#include "bench/inputs/graphs/edge_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace gpumalloc::bench {
namespace {

std::string joined(const Words& words) {
  return std::accumulate(words.begin(), words.end(), std::string());
}

/// `source` fits better than `source id`, and that better than `source city`.
int fit_of(const std::string& heading, std::initializer_list<std::string_view> names) {
  const Words words = words_of(heading);
  const std::string whole = joined(words);
  if (is_among(whole, names)) return 3;
  for (const std::string_view end : {"id", "node", "nodeid", "vertex", "vertexid"}) {
    if (whole.ends_with(end) && is_among(whole.substr(0, whole.rfind(end)), names)) return 2;
  }
  return !words.empty() && is_among(words.front(), names) ? 1 : 0;
}

int fit_of_source(const std::string& heading) { return fit_of(heading, {"source", "src", "from"}); }
int fit_of_target(const std::string& heading) {
  return fit_of(heading, {"target", "tgt", "dst", "dest", "destination", "to"});
}

bool name_both_ends(const Cells& cells) {
  return std::ranges::any_of(cells, fit_of_source) && std::ranges::any_of(cells, fit_of_target);
}

/// Also `u,v` or `node_1,node_2`, but not above names, where that could be the first edge.
bool are_edge_headings(const Cells& cells, const Cells& below) {
  if (name_both_ends(cells)) return true;
  if (cells.size() < 2 || below.size() < 2 || !is_number(below[0])) return false;
  std::string first = joined(words_of(cells[0]));
  const std::string second = joined(words_of(cells[1]));
  if (!first.ends_with('1')) return is_among(first + ' ' + second, {"u v", "i j", "row col"});
  first.back() = '2';
  return first == second;
}

constexpr std::string_view hint = "is not understood; mark each row 'Directed' or 'Undirected'";

bool says(std::string_view cell, const std::string& word) { return words_of(cell) == Words{word}; }

bool is_about_direction(const std::string& word) {
  return is_among(word, {"directed", "undirected", "direction", "bidirectional", "oneway"});
}

}  // namespace

EdgeTable::EdgeTable(TextFile& file) : Table(file, are_edge_headings) {
  if (sample().empty()) file.refuse("the file ends before any edge");
  find_ends();
  read_notes();
  find_directions();
}

void EdgeTable::find_ends() {
  ends_are_headed_ = name_both_ends(headings().cells);
  if (!ends_are_headed_ && columns().size() < 2)
    file().refuse(sample()[0].line, "an edge needs two columns");
  source_ = ends_are_headed_ ? column(fit_of_source, "source").value_or(0) : columns()[0];
  target_ = ends_are_headed_ ? column(fit_of_target, "target").value_or(0) : columns()[1];
}

void EdgeTable::read_notes() {
  bool says_directed = false;
  std::uint64_t doubtful_line = 0;
  for (auto [line, words] : notes()) {
    words.resize(std::max<std::size_t>(words.size(), 2));
    const bool is_statement = is_among(words[1], {"", "graph", "network"});
    if (words[0] == "bip") {
      file().refuse(line,
                    "the two sides of this bipartite graph share their ids; number them apart, and "
                    "delete this line");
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
      file().refuse(line, "the graph is called both directed and undirected; delete one line");
    }
  }
  if (doubtful_line != 0 && !says_directed && !all_undirected_) {
    file().refuse(doubtful_line,
                  "this may mean that edges go both ways; add the line '# Undirected "
                  "graph' or '# Directed graph' at the top");
  }
}

void EdgeTable::find_directions() {
  for (const std::size_t column : columns()) {
    if (column == source_ || column == target_) continue;
    const auto has_direction = [&](const Row& row) {
      return says(row.cells[column], "directed") || says(row.cells[column], "undirected");
    };
    if (std::ranges::any_of(sample(), has_direction)) {
      directions_ = column;
    } else if (!is_bare() &&
               std::ranges::any_of(words_of(headings().cells[column]), is_about_direction)) {
      refuse_cell(file(), headings(), column, "column", hint);
    }
  }
}

bool EdgeTable::is_undirected(const Row& row) {
  const bool undirected =
      directions_ ? says(row.cells[*directions_], "undirected") : all_undirected_;
  if (directions_ && !undirected && !says(row.cells[*directions_], "directed")) {
    refuse_cell(file(), row, *directions_, "direction", hint);
  }
  undirected_rows_ += undirected ? 1 : 0;
  return undirected;
}

std::string EdgeTable::summary() const {
  const std::string mirrored =
      counted(undirected_rows_, "undirected row", "undirected rows") + " mirrored";
  return fmt::format("from {} to {}, {}", name_of(source_), name_of(target_),
                     undirected_rows_ == 0 ? "directed" : mirrored);
}

void EdgeTable::refuse_first_row(std::string_view doubt) const {
  file().refuse(sample()[0].line, fmt::format("{} head the columns 'source' and 'target'", doubt));
}

}  // namespace gpumalloc::bench
