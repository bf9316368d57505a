#pragma once

#include <chrono>
#include <cstdint>

#include "simt/function.hpp"

namespace gpumalloc::simt {

/// A clock fine enough to time one call: the SM's cycles, or on the CPU the host's nanoseconds. It
/// is read only once `ready` has its value, since a GPU runs on past a load that nothing needs yet.
SIMT_FN std::uint64_t ticks_after([[maybe_unused]] std::uint64_t ready) {
#ifdef __CUDA_ARCH__
  std::uint64_t ticks = 0;
  // No size and no block has this value, but the assembler cannot know that.
  asm volatile("{ .reg .pred p; setp.ne.u64 p, %1, -3; @p mov.u64 %0, %%clock64; }"
               : "+l"(ticks)
               : "l"(ready)
               : "memory");
  return ticks;
#else
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
#endif
}

}  // namespace gpumalloc::simt
