// METIS and DIMACS10: a header, and then a line for each vertex that lists its neighbours.

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "bench/inputs/digest.hpp"
#include "bench/inputs/graphs/formats.hpp"
#include "bench/inputs/table.hpp"

namespace gpumalloc::bench {
namespace {

struct Header {
  std::uint64_t line = 0;
  std::uint64_t vertices = 0;
  std::uint64_t edges = 0;     ///< Each is listed from both of its ends.
  std::size_t leading = 0;     ///< The numbers before a vertex's neighbours: its size and weights.
  std::size_t stride = 1;      ///< 2 if a weight follows each neighbour.
  bool is_format_100 = false;  ///< To METIS, vertices have sizes. To DIMACS10, edges may repeat.
};

/// An empty line is a row too: that of a vertex with no neighbours.
bool read_line(TextFile& file, Row& row) {
  while (const auto line = file.next_line()) {
    row.line = file.line_number();
    if (is_comment(*line)) continue;
    split_cells(*line, blanks, row);
    if (!row.fault.empty()) file.refuse(row.fault);
    return true;
  }
  return false;
}

Header read_header(TextFile& file) {
  Row row;
  while (row.cells.empty()) {
    if (!read_line(file, row)) file.refuse("the file ends before its header");
  }
  Header header{row.line, declared_count(file, row, 0, "number of vertices", most_vertices),
                declared_count(file, row, 1, "number of edges", most_edges / 2)};
  if (header.vertices == 0) file.refuse("the graph has no vertices");
  if (row.cells.size() > 4) file.refuse("the header is not 'VERTICES EDGES [FORMAT [WEIGHTS]]'");
  const std::uint64_t format = row.cells.size() > 2 ? whole_number(file, row, 2, "format") : 0;
  if (format > 111 || format % 10 > 1 || format / 10 % 10 > 1) {
    refuse_cell(file, row, 2, "format", "is not up to three digits, each 0 or 1");
  }
  const std::uint64_t weights =
      row.cells.size() > 3 ? declared_count(file, row, 3, "number of weights", most_vertices) : 0;
  header.leading = format / 100 + format / 10 % 10 * std::max<std::uint64_t>(weights, 1);
  header.stride = 1 + format % 10;
  header.is_format_100 = format == 100;
  return header;
}

class MetisReader {
 public:
  explicit MetisReader(TextFile& file) : file_(file), header_(read_header(file)) {}

  PackedGraph read() && {
    Row row;
    std::uint32_t vertex = 0;
    for (; vertex < header_.vertices && read_line(file_, row); ++vertex) add_vertex(vertex, row);
    while (read_line(file_, row)) {
      if (row.cells.empty()) continue;
      file_.refuse("there are more lines than the " +
                   counted(header_.vertices, "vertex", "vertices") +
                   " declared; an empty line is a vertex too");
    }
    const bool is_multigraph = header_.is_format_100 && (firsts_.size() != header_.vertices ||
                                                         builder_.added() != 2 * header_.edges);
    if (is_multigraph) add_firsts();

    // Writers count a self-loop as half an edge or a whole one, and a multigraph's edges twice.
    const std::uint64_t listed = builder_.added();
    if (listed != 2 * header_.edges && listed + loops_ != 2 * header_.edges &&
        (!is_multigraph || listed != header_.edges)) {
      // Editors drop the empty lines at the end, so only this tells a file that was cut short.
      if (vertex < header_.vertices) {
        file_.refuse(fmt::format("the file is truncated: it ends after {} of its {} vertices",
                                 vertex, header_.vertices));
      }
      file_.refuse(header_.line, "the header declares " + counted(header_.edges, "edge", "edges") +
                                     ", each to be listed from both ends, but the lines list " +
                                     counted(listed, "neighbour", "neighbours"));
    }
    PackedGraph graph = std::move(builder_).finish(header_.vertices);
    if (imbalance_ != 0) refuse_one_way_edge(graph);
    return graph;
  }

 private:
  struct First {
    std::uint32_t vertex;
    std::uint64_t number;
  };

  void add_vertex(std::uint32_t vertex, const Row& row) {
    const std::size_t count = row.cells.size();
    if (header_.is_format_100) {
      if (count > 0) firsts_.push_back({vertex, whole_number(file_, row, 0, "first number")});
    } else if (count < header_.leading || (count - header_.leading) % header_.stride != 0) {
      file_.refuse("a weight that the header's format calls for is missing");
    }
    for (std::size_t column = header_.leading; column < count; column += header_.stride) {
      add(vertex, vertex_at(file_, row, column, "neighbour", header_.vertices));
    }
  }

  void add_firsts() {
    for (const auto& [vertex, number] : firsts_) {
      if (number == 0 || number > header_.vertices) {
        file_.refuse(header_.line, "the lines do not have the edges that the header declares");
      }
      add(vertex, static_cast<std::uint32_t>(number - 1));
    }
  }

  void add(std::uint32_t vertex, std::uint32_t neighbour) {
    add_edge(file_, builder_, vertex, neighbour, false);
    Digest pair;
    pair.add(std::uint64_t{std::min(vertex, neighbour)} << 32 | std::max(vertex, neighbour));
    if (vertex < neighbour) imbalance_ += pair.value();
    if (vertex > neighbour) imbalance_ -= pair.value();
    if (vertex == neighbour) ++loops_;
  }

  void refuse_one_way_edge(const PackedGraph& graph) const {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
    for (const auto& [vertex, degree] : graph.sources) {
      for (const std::uint32_t neighbour : std::span(graph.targets).subspan(edges.size(), degree)) {
        edges.emplace_back(vertex, neighbour);
      }
    }
    for (const auto& [vertex, neighbour] : edges) {
      if (std::ranges::binary_search(edges, std::pair(neighbour, vertex))) continue;
      file_.refuse(
          0,
          fmt::format("vertex {} lists {}, which does not list it; list each edge from both ends",
                      vertex + 1, neighbour + 1));
    }
  }

  TextFile& file_;
  Header header_;
  GraphBuilder builder_;
  /// In format 100, each line's first number, until the count of edges shows what it is.
  std::vector<First> firsts_;
  std::uint64_t loops_ = 0;
  /// Zero if each edge came from both ends, which saves a search for every one of them.
  std::uint64_t imbalance_ = 0;
};

/// The first row whose width differs, if the file starts with only whole numbers and spaces. No
/// edge list has one, and nearly every METIS file does.
std::optional<std::uint64_t> first_uneven_line(TextFile& file) {
  file.rewind();
  Row row;
  std::size_t width = 0;
  while (const auto line = file.next_line()) {
    if (line->starts_with('%')) continue;
    if (file.line_number() > sampled_rows ||
        line->find_first_not_of("0123456789 ") != std::string::npos) {
      break;
    }
    split_cells(*line, blanks, row);
    if (width == 0) width = row.cells.size();
    if (!row.cells.empty() && row.cells.size() != width) return file.line_number();
  }
  return std::nullopt;
}

}  // namespace

std::optional<ParsedGraph> read_if_metis(TextFile& file, std::string_view extension) {
  const bool is_named = extension == ".graph" || extension == ".metis";
  const auto uneven = is_named ? std::nullopt : first_uneven_line(file);
  if (!is_named && !uneven) return std::nullopt;
  file.rewind();
  file.stop_keeping();
  try {
    return ParsedGraph{MetisReader(file).read(), "METIS"};
  } catch (const BadFile& error) {
    if (!uneven) file.refuse(error.line, error.cause + " (if this is an edge list, name it .txt)");
    file.refuse(*uneven,
                "this row is not as wide as the first; give every row of an edge list the "
                "same columns (nor is the file METIS: " +
                    error.cause + ')');
  }
}

}  // namespace gpumalloc::bench
