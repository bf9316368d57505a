#pragma once

#include <cstdint>

#include "bench/inputs/graphs/builder.hpp"

// A file is parsed once. Its graph is kept in a memory file, which lasts as long as the process and
// which child processes inherit, so a worker never depends on what the path holds by then.
namespace gpumalloc::bench {

/// Throws std::system_error.
void keep_snapshot(std::uint64_t digest, const PackedGraph& graph);

/// Throws std::runtime_error unless this process or a parent has kept it.
PackedGraph restore_snapshot(std::uint64_t digest);

}  // namespace gpumalloc::bench
