#pragma once

#include "simt/cpu/scheduler.hpp"
#include "simt/cpu/state.hpp"

// Block barriers and warp collectives, as the scheduler sees them.
namespace gpumalloc::simt::cpu {

/// Lets lanes that wait in `active_lanes` go on, grouped by call site and sometimes split.
void release_gathered(Scheduler& scheduler, Warp& warp);

/// A thread that exits is no longer waited for, as on a GPU.
void leave_rendezvous(Scheduler& scheduler, Thread& thread);

}  // namespace gpumalloc::simt::cpu
