#pragma once

#include "bench/binding.hpp"

namespace gpumalloc::workloads {

/// The host ships tiles to a kernel that changes them, and back.
struct Staging {
  using Kernels = bench::Grouped<>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
