#pragma once

#include <cstdint>

#include "simt/device.hpp"
#include "simt/function.hpp"

namespace gpumalloc::workloads::callback {

struct Totals {
  std::uint64_t waited_ns;  ///< From each `post` to the end of its `get`.
  std::uint64_t wrong;
  std::uint64_t unanswered;
  std::uint32_t work_result;  ///< Never read: it keeps the work from being dropped.
};

struct Plan {
  std::uint32_t function = 0;
  std::uint32_t threads = 0;
  std::uint32_t iterations = 0;
  std::uint32_t work = 0;
  bool works_while_waiting = false;
  Totals* totals = nullptr;
};

/// Every bit of the argument and of the result must arrive.
SIMT_FN std::uint64_t answer(std::uint64_t argument) { return ~argument * 0x9e3779b97f4a7c15; }

/// Takes a `service::Caller` and a Plan.
simt::Kernel calls_kernel();

}  // namespace gpumalloc::workloads::callback
