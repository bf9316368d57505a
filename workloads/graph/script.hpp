#pragma once

#include <cstdint>
#include <vector>

#include "bench/inputs/graphs/graph.hpp"

// A round's updates, drawn and carried out on the host.
namespace gpumalloc::workloads::graph {

struct Calls {
  std::uint64_t mallocs = 0;
  std::uint64_t frees = 0;
};

struct Batch {
  bool inserts = true;
  std::vector<std::uint32_t> sources;  ///< In rising order.
  std::vector<std::uint32_t> values;   ///< For each, what `Changes::rows` holds.
  Calls calls;
};

struct Pace {
  std::uint64_t batch = 0;
  std::uint64_t batches = 0;  ///< Of inserts, each followed by one of deletes.
  std::uint64_t window = 0;   ///< The vertices that may be sources. It slides by half its width.
  std::uint64_t seed = 0;
};

struct Script {
  Calls build;
  std::vector<Batch> batches;
  Calls teardown;
  bench::Graph result;  ///< Rows in the order that the updates leave them, with any repeats.
  std::uint64_t largest_array = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t total_bytes = 0;
};

Script write_script(const bench::Graph& start, const Pace& pace);

}  // namespace gpumalloc::workloads::graph
