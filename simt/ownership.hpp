#pragma once

#include <cstddef>

#include "simt/atomic.hpp"
#include "simt/cpu/runtime.hpp"
#include "simt/function.hpp"

// For a kernel that tests an allocator's memory orders. A GPU shows a missing fence only by luck,
// so the CPU executor works out what the launch's atomics, fences and barriers really promise.
namespace gpumalloc::simt {

/// The calling thread has made its last access to this memory.
SIMT_FN void end_use([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t bytes) {
#ifndef __CUDA_ARCH__
  cpu::end_use(start, bytes);
#endif
}

/// Whether the launch's last `end_use` of each part of this memory happens before the call. A GPU
/// cannot tell, and says yes.
SIMT_FN bool follows_earlier_uses([[maybe_unused]] const void* start,
                                  [[maybe_unused]] std::size_t bytes) {
#ifdef __CUDA_ARCH__
  return true;
#else
  return cpu::follows_earlier_uses(start, bytes);
#endif
}

/// Makes a GPU's next reads pass its SM's cache. The CPU executor must not take it for an acquire,
/// which could stand in for one that the allocator lacks.
SIMT_FN void drop_cached_lines() {
#ifdef __CUDA_ARCH__
  fence<acquire>();
#endif
}

}  // namespace gpumalloc::simt
