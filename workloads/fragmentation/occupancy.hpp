#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// Where blocks lie.
namespace gpumalloc::workloads::fragmentation {

struct Stretch {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;

  [[nodiscard]] std::size_t bytes() const { return end - start; }
};

/// From the first byte of the lowest to the last of the highest; empty if there is none.
Stretch hull(std::span<const Stretch> blocks);

/// For each of `parts` equal parts of `whole`, the share of it that blocks cover.
std::vector<double> occupancy(std::span<const Stretch> blocks, Stretch whole, std::size_t parts);

}  // namespace gpumalloc::workloads::fragmentation
