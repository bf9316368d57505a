#pragma once

#include <cstddef>
#include <cstdint>

#include "simt/device.hpp"
#include "simt/function.hpp"

namespace gpumalloc::workloads::tiles {

using Word = std::uint32_t;

/// What is done to every word of a tile. Two changes make one, so the host follows any number of
/// them without touching the tile.
struct Change {
  Word factor = 1;  ///< Odd, so that a wrong word never comes right again.
  Word term = 0;

  [[nodiscard]] SIMT_FN Word of(Word word) const { return word * factor + term; }
  [[nodiscard]] Change then(Change next) const { return {factor * next.factor, next.of(term)}; }
};

struct Job {
  Word* tile = nullptr;
  std::size_t words = 0;
  Change change;
};

/// Takes a Job, and covers the tile whatever the grid.
simt::Kernel change_kernel();

}  // namespace gpumalloc::workloads::tiles
