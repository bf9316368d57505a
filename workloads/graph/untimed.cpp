#include "workloads/graph/untimed.hpp"

#include "simt/kernel.hpp"

namespace gpumalloc::workloads::graph {
namespace {

struct Index {
  struct Args {
    const std::uint32_t* sources;
    std::uint64_t count;
    std::uint64_t* offsets;
    std::uint64_t rows;
  };

  SIMT_FN static void run(const Args& args) {
    for (std::uint64_t row = simt::thread_index(); row < args.rows; row += simt::thread_count()) {
      std::uint64_t low = 0;
      for (std::uint64_t high = args.count; low < high;) {
        const std::uint64_t middle = (low + high) / 2;
        if (args.sources[middle] < row) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      args.offsets[row] = low;
    }
  }
};

/// A warp to a vertex.
struct Compare {
  struct Args {
    Adjacency graph;
    Rows expected;
    std::size_t* sizes;
    std::uint64_t vertices;
    std::uint32_t* worst;  ///< The complement of a vertex, or zero for none.
  };

  SIMT_FN static void run(const Args& args) {
    const unsigned sharers = simt::Lanes::whole_warp().size();
    for (std::uint64_t vertex = simt::thread_index() / sharers; vertex < args.vertices;
         vertex += simt::thread_count() / sharers) {
      const std::uint32_t degree = args.graph.degrees[vertex];
      if (degree == Adjacency::lost) continue;
      if (simt::lane() == 0) args.sizes[vertex] = array_bytes(degree);
      const auto* targets = static_cast<const std::uint32_t*>(args.graph.arrays[vertex]);
      const std::uint64_t first = args.expected.offsets[vertex];
      bool same = degree == args.expected.offsets[vertex + 1] - first;
      for (std::uint32_t edge = simt::lane(); same && edge < degree; edge += sharers) {
        same = targets[edge] == args.expected.values[first + edge];
      }
      if (!same) simt::fetch_max(args.worst, ~static_cast<std::uint32_t>(vertex));
    }
  }
};

}  // namespace

void index_sources(simt::Device& device, std::span<const std::uint32_t> sources,
                   std::span<std::uint64_t> offsets) {
  device.run(simt::make_kernel<Index, Index::Args>(), simt::striding_shape(device.info()),
             Index::Args{sources.data(), sources.size(), offsets.data(), offsets.size()});
}

std::optional<std::uint32_t> first_difference(simt::Device& device, Adjacency graph, Rows expected,
                                              std::span<std::size_t> sizes) {
  simt::Buffer<std::uint32_t> worst(device.memory(), 1);
  worst.zero();
  device.run(simt::make_kernel<Compare, Compare::Args>(), simt::striding_shape(device.info()),
             Compare::Args{graph, expected, sizes.data(), sizes.size(), worst.data()});
  const std::uint32_t found = device.memory().read(worst.data());
  return found != 0 ? std::optional(~found) : std::nullopt;
}

}  // namespace gpumalloc::workloads::graph
