#pragma once

#include <span>

#include "simt/cpu/state.hpp"

// Vector clocks over the release and acquire patterns of PTX's memory model. Kernels reach them
// through `runtime.hpp`; these calls are the scheduler's.
namespace gpumalloc::simt::cpu {

void note_barrier(std::span<Thread* const> threads);
/// At the end of a launch, which orders everything before it.
void forget_order();

}  // namespace gpumalloc::simt::cpu
