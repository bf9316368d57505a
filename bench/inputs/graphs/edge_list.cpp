#include <numeric>
#include <utility>

#include "bench/inputs/graphs/directions.hpp"
#include "bench/inputs/graphs/formats.hpp"
#include "bench/inputs/graphs/vertex_names.hpp"

namespace gpumalloc::bench {
namespace {

using std::to_string;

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

EdgeColumns columns_of(const TextFile& file, const Table& table) {
  if (table.sample().empty()) file.refuse("the file ends before any edge");
  if (name_both_ends(table.headings().cells)) {
    return {table.column(fit_of_source, "source").value_or(0),
            table.column(fit_of_target, "target").value_or(0), true};
  }
  const auto columns = table.columns();
  if (columns.size() < 2) file.refuse(table.sample()[0].line, "an edge needs two columns");
  return {columns[0], columns[1]};
}

class EdgeListReader {
 public:
  explicit EdgeListReader(TextFile& file)
      : file_(file),
        table_(file, are_edge_headings),
        columns_(columns_of(file, table_)),
        directions_(file, table_, columns_.source, columns_.target) {}

  ParsedGraph read() && {
    const bool has_names = has_named_vertices(table_, columns_);
    PackedGraph graph =
        has_names ? read_named_edges(file_, table_, columns_, directions_) : read_ids();
    return {std::move(graph), (has_names ? "an edge list of names from " : "an edge list from ") +
                                  table_.name_of(columns_.source) + " to " +
                                  table_.name_of(columns_.target) + ", " + directions_.summary()};
  }

 private:
  PackedGraph read_ids() {
    const Row& first = table_.sample().front();
    const auto refuse_first = [&](const std::string& cause) {
      file_.refuse(first.line, cause + "head the columns 'source' and 'target'");
    };
    const bool is_bare = table_.headings().cells.empty();
    const bool has_ids =
        is_number(first.cells[columns_.source]) && is_number(first.cells[columns_.target]);
    if (is_bare && !has_ids) refuse_first("this is neither two ids nor known headings; ");
    GraphBuilder builder;
    std::uint32_t highest = 0;
    std::uint32_t highest_below_first = 0;
    while (const Row* row = table_.next_row()) {
      const std::uint32_t source = id_of(*row, columns_.source, "source");
      const std::uint32_t target = id_of(*row, columns_.target, "target");
      add_edge(file_, builder, source, target, directions_.is_undirected(*row));
      highest = std::max({highest, source, target});
      if (++rows_ > 1) highest_below_first = std::max({highest_below_first, source, target});
    }
    if (is_bare && starts_with_counts(highest_below_first)) {
      refuse_first(
          "this may be the counts of vertices and edges; delete it, name a METIS file .graph, or ");
    }
    if (!columns_.are_headed && is_like_matrix(highest)) {
      refuse_first("this may be an adjacency matrix; write one edge to a row, and ");
    }
    // SNAP writes `# Nodes: 5242 Edges: 28980`. Whole lines may have been cut on purpose.
    for (const auto& [line, words] : table_.notes()) {
      if (words.size() < 4 || words[0] != "nodes" || words[2] != "edges") continue;
      if (file_.line_was_ended() || parse_number(words[3]).value_or(Number{}).value <= rows_) break;
      file_.refuse("the file is truncated: it ends before its " + words[3] + " edges do");
    }
    return std::move(builder).finish(std::uint64_t{highest} + 1);
  }

  std::uint32_t id_of(const Row& row, std::size_t column, std::string_view what) {
    const std::uint64_t id = whole_number(file_, row, column, what);
    if (id < most_vertices) return static_cast<std::uint32_t>(id);
    refuse_cell(file_, row, column, what,
                "is past the limit of 2^28 vertices; number them from 0 without gaps");
  }

  /// In the sample, or -1 for a cell without a number.
  [[nodiscard]] long double value_at(std::size_t row, std::size_t place) const {
    const std::string& cell = table_.sample()[row].cells[table_.columns()[place]];
    return parse_number(cell).value_or(Number{-1}).value;
  }

  /// Whether the first row fits the others as `VERTICES EDGES` would, or `ROWS COLUMNS ENTRIES`.
  [[nodiscard]] bool starts_with_counts(std::uint32_t highest) const {
    const std::size_t width = table_.columns().size();
    const std::uint64_t rest = rows_ - 1;
    // METIS lists each edge twice, in any column.
    const bool fits_edges = value_at(0, 1) == rest || 2 * value_at(0, 1) == rest * width;
    const bool fits_entries = width == 3 && value_at(0, 2) == rest;
    return rest > 0 && (fits_edges || fits_entries) &&
           std::max(value_at(0, 0), fits_entries ? value_at(0, 1) : 0) >= highest;
  }

  /// KONECT's edge lists are the widest without headings: two ids, a weight and a time.
  [[nodiscard]] bool is_like_matrix(std::uint32_t highest) const {
    const std::size_t side = table_.columns().size();
    if (side > 4) return side == rows_ || table_.headings().cells.empty();
    if (side != rows_ || side == 2) return false;
    return highest <= 1 || (value_at(0, 0) == 0 && value_at(1, 1) == 0 && value_at(2, 2) == 0);
  }

  const TextFile& file_;
  Table table_;
  EdgeColumns columns_;
  Directions directions_;
  std::uint64_t rows_ = 0;
};

}  // namespace

ParsedGraph read_edge_list(TextFile& file) { return EdgeListReader(file).read(); }

}  // namespace gpumalloc::bench
