#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "bench/inputs/graphs/graph.hpp"

namespace gpumalloc::bench {

/// A graph whose memory follows its edges, whatever their ids. Only a worker that runs it needs
/// room for every vertex.
struct PackedGraph {
  struct Source {
    std::uint32_t vertex;
    std::uint32_t degree;
  };

  std::uint64_t vertices = 0;
  std::vector<Source> sources;         ///< The vertices that have edges, rising.
  std::vector<std::uint32_t> targets;  ///< As in Graph.
};

Graph unpack(PackedGraph packed);

/// Takes edges in any order, and with repeats.
class GraphBuilder {
 public:
  void add(std::uint32_t source, std::uint32_t target) {
    const std::uint32_t band = source / band_rows;
    if (band >= bands_.size()) bands_.resize(band + 1);
    bands_[band].push_back({source % band_rows, target});
    ++added_;
  }

  [[nodiscard]] std::uint64_t added() const { return added_; }

  /// `vertices` is above every id that was added.
  PackedGraph finish(std::uint64_t vertices) &&;

 private:
  /// A band of rows is put in order within the cache, so that an edge costs the same in a large
  /// graph as in a small one.
  static constexpr std::uint32_t band_rows = 1U << 14;

  struct Edge {
    std::uint32_t row;
    std::uint32_t target;
  };
  using Band = std::deque<Edge>;

  static void append_rows(const Band& band, std::uint32_t first_vertex, PackedGraph& graph);

  std::deque<Band> bands_;
  std::uint64_t added_ = 0;
};

}  // namespace gpumalloc::bench
