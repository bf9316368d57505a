#pragma once

#include <cstdint>

#include "bench/inputs/graphs/graph.hpp"

namespace gpumalloc::bench {

/// R-MAT with Graph500's parameters: 2^scale vertices, numbered at random, and 16 directed edges
/// drawn for each. The same for a seed on every machine.
Graph rmat_graph(unsigned scale, std::uint64_t seed);

}  // namespace gpumalloc::bench
