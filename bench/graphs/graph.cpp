#include "bench/graphs/graph.hpp"

#include "bench/graphs/rmat.hpp"

namespace gpumalloc::bench {

GraphSource rmat_source(unsigned scale) {
  return {.rmat_scale = scale, .vertices = std::uint64_t{1} << scale};
}

std::shared_ptr<const Graph> load_graph(const GraphSource& source, std::uint64_t seed) {
  static struct {
    GraphSource source;
    std::uint64_t seed = 0;
    std::shared_ptr<const Graph> graph;
  } last;

  if (last.graph == nullptr || last.source != source || last.seed != seed) {
    last.graph.reset();  // Two may not fit.
    last = {source, seed, std::make_shared<const Graph>(rmat_graph(source.rmat_scale, seed))};
  }
  return last.graph;
}

}  // namespace gpumalloc::bench
