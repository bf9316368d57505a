#pragma once

#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads {

/// How much of the heap can be had, and whether it comes back once it is freed.
struct Capacity {
  using Kernels = bench::Grouped<AllocFree::Alloc, AllocFree::Free>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
