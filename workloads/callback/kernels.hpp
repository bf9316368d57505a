#pragma once

#include "bench/binding.hpp"

namespace gpumalloc::workloads {

/// Every thread calls a function on the host again and again, and checks each answer.
struct Callback {
  using Kernels = bench::Grouped<>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
