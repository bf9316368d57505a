#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <string>
#include <utility>

#include "bench/graphs/builder.hpp"
#include "bench/graphs/formats.hpp"

namespace gpumalloc::bench {
namespace {

using std::to_string;

bool is_name(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

/// Such as `source,target`, or `Node 1,Node 2`.
bool is_heading(const Columns& line) {
  return is_name(line[1]) ? line[0].empty() || is_name(line[0])
                          : is_name(line[0]) && is_name(line[2]);
}

struct Ends {
  std::size_t source = 0;
  std::size_t target = 1;
};

std::optional<std::size_t> column_named(const Columns& heading,
                                        std::initializer_list<std::string_view> names) {
  for (std::size_t column = 0; column < heading.size(); ++column) {
    if (std::ranges::count(names, heading.word(column)) > 0) return column;
  }
  return std::nullopt;
}

Ends ends_of(const TextFile& file, const Columns& heading) {
  const auto source = column_named(heading, {"source", "src", "from", "fromnodeid"});
  const auto target =
      column_named(heading, {"target", "dst", "dest", "destination", "to", "tonodeid"});
  if (source && target) return {*source, *target};
  // Another column of numbers, such as the row's, would pass for ids.
  if (heading[0].empty() || source.value_or(0) != 0 || target.value_or(1) != 1) {
    file.refuse("the ids are not in the first two columns; head them 'source' and 'target'");
  }
  return {};
}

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

Graph read_edge_list(TextFile& file, const Columns& first, std::uint64_t edges_announced) {
  std::optional<Columns> edge = first;
  Ends ends;
  if (is_heading(first)) {
    ends = ends_of(file, first);
    edge = next_data(file);
  }

  GraphBuilder builder;
  std::uint32_t highest = 0;
  for (; edge; edge = next_data(file)) {
    const std::uint32_t source = vertex_of(file, *edge, ends.source, "source");
    const std::uint32_t target = vertex_of(file, *edge, ends.target, "target");
    highest = std::max({highest, source, target});
    builder.add(source, target);
    if (builder.added() > most_edges) {
      file.refuse("the graph is past the limit of " + to_string(most_edges) + " edges");
    }
  }
  if (builder.added() == 0) file.refuse("the file ends before any edge");
  // Whole lines may have been taken out on purpose, as by `head`.
  if (builder.added() < edges_announced && !file.line_was_ended()) {
    file.refuse("the file is truncated: it ends within edge " + to_string(builder.added()) +
                " of the " + to_string(edges_announced) + " that its comment announces");
  }
  return std::move(builder).finish(std::uint64_t{highest} + 1);
}

}  // namespace gpumalloc::bench
