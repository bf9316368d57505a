#pragma once

#include <cstdint>

#include "bench/checker.hpp"
#include "simt/device.hpp"

// The untimed kernels that need no allocator.
namespace gpumalloc::bench {

struct CheckerPass {
  BlockList blocks;
  Bounds bounds;
  Findings* findings;
  std::uint64_t stamp;
  unsigned log2_sharers;  ///< Of the threads that share each block.
};

enum class CheckerAction : std::uint8_t { inspect, write, compare };

/// Takes a CheckerPass, and covers the list whatever the grid.
simt::Kernel checker_kernel(CheckerAction action);

/// Takes a `service::SmUsage::Sheet`, and signs it as the application.
simt::Kernel sign_in_kernel();

/// CUDA sets its built-in heap up only when a kernel first uses it. This makes it do so now.
void set_up_builtin_heap(simt::Device& device);

}  // namespace gpumalloc::bench
