#include "bench/inputs/graphs/builder.hpp"

#include <algorithm>
#include <numeric>

namespace gpumalloc::bench {

Graph GraphBuilder::finish(std::uint64_t vertices) && {
  Graph graph;
  graph.offsets.reserve(vertices + 1);
  graph.offsets.push_back(0);
  graph.targets.reserve(added_);
  for (; !bands_.empty(); bands_.pop_front()) {
    append_rows(bands_.front(), std::min<std::uint64_t>(band_rows, vertices - graph.vertices()),
                graph);
  }
  graph.offsets.resize(vertices + 1, graph.edges());
  return graph;
}

void GraphBuilder::append_rows(const Band& band, std::uint64_t rows, Graph& graph) {
  std::vector<std::uint32_t>& targets = graph.targets;
  const std::uint64_t first = targets.size();
  std::vector<std::uint64_t> places(rows);
  for (const Edge& edge : band) ++places[edge.row];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), first);
  targets.resize(first + band.size());
  for (const Edge& edge : band) targets[places[edge.row]++] = edge.target;

  // Each place is now the end of its row. Rows move down over the repeats before them.
  std::uint32_t* row = targets.data() + first;
  std::uint32_t* kept = row;
  for (const std::uint64_t place : places) {
    std::uint32_t* const end = targets.data() + place;
    std::sort(row, end);
    std::uint32_t* const distinct_end = std::unique(row, end);
    kept = kept == row ? distinct_end : std::copy(row, distinct_end, kept);
    graph.offsets.push_back(static_cast<std::uint64_t>(kept - targets.data()));
    row = end;
  }
  targets.resize(graph.offsets.back());
}

}  // namespace gpumalloc::bench
