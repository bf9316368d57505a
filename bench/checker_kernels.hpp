#pragma once

#include <cstdint>

#include "bench/checker.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

struct CheckerPass {
  BlockList blocks;
  Bounds bounds;
  Findings* findings;
  std::uint64_t stamp;
  unsigned log2_sharers;  ///< Of the threads that share each block.
};

/// Each takes a CheckerPass, and covers the list whatever the grid.
struct CheckerKernels {
  simt::Kernel inspect;
  simt::Kernel write;
  simt::Kernel compare;
};

const CheckerKernels& checker_kernels();

}  // namespace gpumalloc::bench
