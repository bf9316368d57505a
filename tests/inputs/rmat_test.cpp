#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tests/inputs/input_file.hpp"

namespace gpumalloc::bench {
namespace {

TEST(Rmat, FollowsItsScaleAndSeed) {
  for (const unsigned scale : {1, 5, 9}) {
    const auto graph = load_graph(rmat_source(scale), 1);
    EXPECT_EQ(graph->vertices(), 1U << scale);
    EXPECT_EQ(graph->vertices(), rmat_source(scale).vertices);
    EXPECT_LE(graph->edges(), 16U << scale);
  }
  const Edges first = edges_of(*load_graph(rmat_source(9), 1));
  EXPECT_NE(edges_of(*load_graph(rmat_source(9), 2)), first);
  EXPECT_EQ(edges_of(*load_graph(rmat_source(9), 1)), first);
}

TEST(Rmat, HasTheSkewOfItsParametersAtRandomIds) {
  const auto graph = load_graph(rmat_source(15), 1);
  std::vector<std::uint64_t> degrees;
  degrees.reserve(graph->vertices());
  for (std::uint64_t vertex = 0; vertex < graph->vertices(); ++vertex) {
    degrees.push_back(graph->offsets[vertex + 1] - graph->offsets[vertex]);
  }
  // A vertex with k set bits is a draw's source with chance 0.76^(15 - k) × 0.24^k, which leaves
  // 11701 of the rows empty on average.
  EXPECT_NEAR(static_cast<double>(std::ranges::count(degrees, 0)), 11701, 200);
  // Without the shuffle, the lower half would have about 76%.
  const auto in_lower_half = static_cast<double>(graph->offsets[graph->vertices() / 2]);
  EXPECT_NEAR(in_lower_half / static_cast<double>(graph->edges()), 0.5, 0.05);
}

}  // namespace
}  // namespace gpumalloc::bench
