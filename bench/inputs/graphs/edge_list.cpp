#include <algorithm>
#include <string>
#include <utility>

#include "bench/inputs/graphs/builder.hpp"
#include "bench/inputs/graphs/formats.hpp"

namespace gpumalloc::bench {
namespace {

using std::to_string;

std::uint32_t vertex_of(const TextFile& file, const Columns& edge, std::size_t column,
                        std::string_view what) {
  const std::uint64_t id = edge.number(column, what, file);
  if (id >= most_vertices) {
    file.refuse("the id " + excerpt(edge[column]) + " is past the limit of " +
                to_string(most_vertices) + " vertices; number them from 0 without gaps");
  }
  return static_cast<std::uint32_t>(id);
}

}  // namespace

Graph read_edge_list(TextFile& file, const Columns& first, Ends ends,
                     std::uint64_t edges_announced) {
  GraphBuilder builder;
  std::uint32_t highest = 0;
  for (std::optional<Columns> edge = first; edge; edge = next_data(file)) {
    const std::uint32_t source = vertex_of(file, *edge, ends.source, "source");
    const std::uint32_t target = vertex_of(file, *edge, ends.target, "target");
    highest = std::max({highest, source, target});
    builder.add(source, target);
    if (builder.added() > most_edges) {
      file.refuse("the graph is past the limit of " + to_string(most_edges) + " edges");
    }
  }
  // Whole lines may have been taken out on purpose, as by `head`.
  if (builder.added() < edges_announced && !file.line_was_ended()) {
    file.refuse("the file is truncated: it ends within edge " + to_string(builder.added()) +
                " of the " + to_string(edges_announced) + " that its comment announces");
  }
  return std::move(builder).finish(std::uint64_t{highest} + 1);
}

}  // namespace gpumalloc::bench
