#pragma once

#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads {

/// What can still be had from a heap that has aged while half full.
struct Fragmentation {
  using Kernels = bench::Grouped<AllocFree::Alloc, AllocFree::Free>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
