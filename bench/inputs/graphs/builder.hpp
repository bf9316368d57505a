#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "bench/inputs/graphs/graph.hpp"

namespace gpumalloc::bench {

/// Makes a Graph of edges that come in any order, and with repeats. Until `finish`, its memory
/// follows the edges added, whatever their ids.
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
  Graph finish(std::uint64_t vertices) &&;

 private:
  /// A band of rows is put in order within the cache, so that an edge costs the same in a large
  /// graph as in a small one.
  static constexpr std::uint32_t band_rows = 1U << 14;

  struct Edge {
    std::uint32_t row;
    std::uint32_t target;
  };
  using Band = std::deque<Edge>;

  static void append_rows(const Band& band, std::uint64_t rows, Graph& graph);

  std::deque<Band> bands_;
  std::uint64_t added_ = 0;
};

}  // namespace gpumalloc::bench
