#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "simt/device.hpp"
#include "workloads/graph/kernels.hpp"

// The kernels between the timed ones.
namespace gpumalloc::workloads::graph {

/// Sets `offsets[v]` to the number of sorted `sources` below v. Both are in device memory.
void index_sources(simt::Device& device, std::span<const std::uint32_t> sources,
                   std::span<std::uint64_t> offsets);

/// Returns the lowest vertex whose edges are not the expected ones, lost ones aside. Also notes the
/// size of each vertex's array.
std::optional<std::uint32_t> first_difference(simt::Device& device, Adjacency graph, Rows expected,
                                              std::span<std::size_t> sizes);

}  // namespace gpumalloc::workloads::graph
