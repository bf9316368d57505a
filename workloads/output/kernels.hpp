#pragma once

#include "workloads/alloc_free/kernels.hpp"

namespace gpumalloc::workloads {

/// Every member allocates room for its output, fills it and frees it. The same is then done with a
/// prefix sum and one buffer.
struct Output {
  using Kernels = AllocFree::Kernels;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
