#include <algorithm>
#include <deque>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "bench/inputs/graphs/edge_table.hpp"
#include "bench/inputs/graphs/formats.hpp"

namespace gpumalloc::bench {
namespace {

/// An IP address has three points.
bool is_name(const std::string& cell) {
  return !is_number(cell) || std::ranges::count(cell, '.') == 3;
}

/// What programs write where they have no value, and the arrows of other formats.
bool is_placeholder(std::string_view cell) {
  return cell.find_first_not_of("-<>=?.") == std::string_view::npos ||
         is_among(cell,
                  {"NaN", "nan", "NA", "N/A", "n/a", "NULL", "null", "<NA>", "\\N", "#N/A"}) ||
         (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')));
}

struct Edge {
  std::uint32_t source;
  std::uint32_t target;
  bool mirrored;
};

/// Ids are given in the order of first use.
using Ids = std::unordered_map<std::string, std::uint32_t>;

std::uint32_t id_of_name(Ids& ids, const TextFile& file, const Row& row, std::size_t column,
                         std::string_view what) {
  const auto [entry, is_new] =
      ids.try_emplace(row.cells[column], static_cast<std::uint32_t>(ids.size()));
  if (is_new && is_placeholder(entry->first)) {
    refuse_cell(file, row, column, what,
                "stands for no vertex; delete the row, or rename the vertex");
  }
  if (ids.size() > most_vertices) file.refuse("the graph is past the limit of 2^28 vertices");
  return entry->second;
}

/// For each id, the place of its name among the sorted names.
std::vector<std::uint32_t> ranks_of(const Ids& ids) {
  std::vector<std::pair<std::string_view, std::uint32_t>> names(ids.begin(), ids.end());
  std::ranges::sort(names);
  std::vector<std::uint32_t> ranks(names.size());
  for (std::uint32_t rank = 0; rank < names.size(); ++rank) ranks[names[rank].second] = rank;
  return ranks;
}

/// Without known headings, the first row must show that it is an edge, and where its ends are.
void check_first_row(const EdgeTable& table, const std::deque<Edge>& edges) {
  // In `ann knows bob` the target comes third, and in `a,b,x;y` the separator is in doubt.
  for (const std::size_t column : table.columns()) {
    const std::string& cell = table.sample().front().cells[column];
    const bool is_end = column == table.source() || column == table.target();
    if (is_end ? cell.find_first_of(",;|\t") != std::string::npos : !is_number(cell)) {
      table.refuse_first_row("it is not clear which cells are an edge's ends;");
    }
  }
  // Headings do not come again as vertices. The first row's ids are the lowest.
  const auto meets_first = [&](const Edge& edge) {
    return std::min(edge.source, edge.target) <= edges.front().target;
  };
  if (std::none_of(edges.begin() + 1, edges.end(), meets_first))
    table.refuse_first_row("this may be an edge or headings;");
}

}  // namespace

bool has_named_vertices(const EdgeTable& table) {
  const auto names_in = [&](std::size_t column) {
    return std::ranges::count_if(table.sample(),
                                 [&](const Row& row) { return is_name(row.cells[column]); });
  };
  const auto rows = std::ssize(table.sample());
  const auto sources = names_in(table.source());
  const auto targets = names_in(table.target());
  if (!table.ends_are_headed()) return table.is_bare() && sources + targets == 2 * rows;
  return sources + targets > rows || std::max(sources, targets) == rows;
}

PackedGraph read_named_edges(EdgeTable& table) {
  const TextFile& file = table.file();
  Ids ids;
  std::deque<Edge> edges;
  while (const Row* row = table.next_row()) {
    edges.push_back({id_of_name(ids, file, *row, table.source(), "source"),
                     id_of_name(ids, file, *row, table.target(), "target"),
                     table.is_undirected(*row)});
    if (edges.size() > most_edges) file.refuse("the graph is past the limit of 2^30 edges");
  }
  if (!table.ends_are_headed()) check_first_row(table, edges);
  if (table.doubtful_line() != 0) {
    file.refuse(table.doubtful_line(),
                "this may be an edge between names; start a title, repeated headings or a "
                "comment with '# ', and put a name such as '#a' in quotes");
  }
  const std::vector<std::uint32_t> ranks = ranks_of(ids);
  GraphBuilder builder;
  for (; !edges.empty(); edges.pop_front()) {
    const Edge& edge = edges.front();
    add_edge(file, builder, ranks[edge.source], ranks[edge.target], edge.mirrored);
  }
  return std::move(builder).finish(ranks.size());
}

}  // namespace gpumalloc::bench
