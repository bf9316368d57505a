#include <utility>

#include "bench/inputs/graphs/edge_table.hpp"
#include "bench/inputs/graphs/formats.hpp"

namespace gpumalloc::bench {
namespace {

std::uint32_t id_at(const TextFile& file, const Row& row, std::size_t column,
                    std::string_view what) {
  const std::uint64_t id = whole_number(file, row, column, what);
  if (id < most_vertices) return static_cast<std::uint32_t>(id);
  refuse_cell(file, row, column, what,
              "is past the limit of 2^28 vertices; number them from 0 without gaps");
}

/// In the sample, or -1 for a cell without a number.
long double value_at(const Table& table, std::size_t row, std::size_t place) {
  return parse_number(table.sample()[row].cells[table.columns()[place]]).value_or(Number{-1}).value;
}

/// Whether the first row fits the `rest` as `VERTICES EDGES` would, or `ROWS COLUMNS ENTRIES`.
bool starts_with_counts(const Table& table, std::uint64_t rest, std::uint32_t highest) {
  const std::size_t width = table.columns().size();
  const long double second = value_at(table, 0, 1);
  // METIS lists each edge twice, in any column.
  const bool fits_edges = second == rest || 2 * second == rest * width;
  const bool fits_entries = width == 3 && value_at(table, 0, 2) == rest;
  return rest > 0 && (fits_edges || fits_entries) &&
         std::max(value_at(table, 0, 0), fits_entries ? second : 0) >= highest;
}

/// KONECT's edge lists are the widest without headings: two ids, a weight and a time.
bool is_like_matrix(const Table& table, std::uint64_t rows, std::uint32_t highest) {
  const std::size_t side = table.columns().size();
  if (side > 4) return side == rows || table.is_bare();
  if (side != rows || side == 2) return false;
  return highest <= 1 ||
         (value_at(table, 0, 0) == 0 && value_at(table, 1, 1) == 0 && value_at(table, 2, 2) == 0);
}

PackedGraph read_numbered_edges(EdgeTable& table) {
  const TextFile& file = table.file();
  const Cells& first = table.sample().front().cells;
  if (table.is_bare() && !(is_number(first[table.source()]) && is_number(first[table.target()]))) {
    table.refuse_first_row("this is neither two ids nor known headings;");
  }
  GraphBuilder builder;
  std::uint64_t rows = 0;
  std::uint32_t highest = 0;
  std::uint32_t highest_below_first = 0;
  while (const Row* row = table.next_row()) {
    const std::uint32_t source = id_at(file, *row, table.source(), "source");
    const std::uint32_t target = id_at(file, *row, table.target(), "target");
    add_edge(file, builder, source, target, table.is_undirected(*row));
    highest = std::max({highest, source, target});
    if (++rows > 1) highest_below_first = std::max({highest_below_first, source, target});
  }
  if (table.is_bare() && starts_with_counts(table, rows - 1, highest_below_first)) {
    table.refuse_first_row(
        "this may be the counts of vertices and edges; delete it, name a METIS file .graph, or");
  }
  if (!table.ends_are_headed() && is_like_matrix(table, rows, highest)) {
    table.refuse_first_row("this may be an adjacency matrix; write one edge to a row, and");
  }
  // SNAP writes `# Nodes: 5242 Edges: 28980`. Whole lines may have been cut on purpose.
  for (const auto& [line, words] : table.notes()) {
    if (words.size() < 4 || words[0] != "nodes" || words[2] != "edges") continue;
    if (file.line_was_ended() || parse_number(words[3]).value_or(Number{}).value <= rows) break;
    file.refuse("the file is truncated: it ends before its " + words[3] + " edges do");
  }
  return std::move(builder).finish(std::uint64_t{highest} + 1);
}

}  // namespace

ParsedGraph read_edge_list(TextFile& file) {
  EdgeTable table(file);
  const bool has_names = has_named_vertices(table);
  PackedGraph graph = has_names ? read_named_edges(table) : read_numbered_edges(table);
  return {std::move(graph),
          (has_names ? "an edge list of names " : "an edge list ") + table.summary()};
}

}  // namespace gpumalloc::bench
