#include "bench/inputs/graphs/builder.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace gpumalloc::bench {

Graph unpack(PackedGraph packed) {
  Graph graph{std::vector<std::uint64_t>(packed.vertices + 1), std::move(packed.targets)};
  for (const auto& [vertex, degree] : packed.sources) graph.offsets[vertex + 1] = degree;
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  return graph;
}

PackedGraph GraphBuilder::finish(std::uint64_t vertices) && {
  PackedGraph graph{.vertices = vertices};
  graph.sources.reserve(std::min(vertices, added_));
  graph.targets.reserve(added_);
  for (std::uint32_t vertex = 0; !bands_.empty(); bands_.pop_front(), vertex += band_rows) {
    if (!bands_.front().empty()) append_rows(bands_.front(), vertex, graph);
  }
  return graph;
}

void GraphBuilder::append_rows(const Band& band, std::uint32_t first_vertex, PackedGraph& graph) {
  std::vector<std::uint32_t>& targets = graph.targets;
  const std::uint64_t first = targets.size();
  std::vector<std::uint64_t> places(
      std::min<std::uint64_t>(band_rows, graph.vertices - first_vertex));
  for (const Edge& edge : band) ++places[edge.row];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), first);
  targets.resize(first + band.size());
  for (const Edge& edge : band) targets[places[edge.row]++] = edge.target;

  // Each place is now the end of its row. Rows move down over the repeats before them.
  std::uint32_t* row = targets.data() + first;
  std::uint32_t* kept = row;
  for (std::uint32_t index = 0; index < places.size(); ++index) {
    std::uint32_t* const end = targets.data() + places[index];
    if (end == row) continue;
    std::sort(row, end);
    std::uint32_t* const distinct_end = std::unique(row, end);
    kept = kept == row ? distinct_end : std::copy(row, distinct_end, kept);
    graph.sources.push_back({first_vertex + index, static_cast<std::uint32_t>(distinct_end - row)});
    row = end;
  }
  targets.resize(static_cast<std::size_t>(kept - targets.data()));
}

}  // namespace gpumalloc::bench
