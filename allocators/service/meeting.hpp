#pragma once

#include <cstdint>

#include "allocators/service/mailboxes.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::service {

/// One thread of each party waits here for the others, and returns whether all came. Kernels that
/// are made to run one after another never meet, and must find that out.
SIMT_FN bool meet(Control& control, std::uint32_t parties) {
  constexpr std::uint64_t patience_ns = 2'000'000'000;
  const simt::Deadline deadline(patience_ns);
  // One word decides, so that nobody gives up on a meeting that others have seen take place.
  // Release and acquire: what each party wrote before it came is visible to all afterwards.
  std::uint32_t seen = simt::fetch_add<simt::release>(&control.arrivals, 1) + 1;
  for (; seen < parties; seen = simt::load(&control.arrivals)) {
    if (simt::load(&control.stop) != 0) break;
    if (deadline.passed()) simt::compare_and_swap(&control.arrivals, seen, Control::never_met);
    simt::pause("the service's other blocks to start", 200);
  }
  return simt::load<simt::acquire>(&control.arrivals) == parties;
}

/// In a split launch, the parties are the server blocks and the application's stream.
SIMT_FN bool meet(const Mailboxes& boxes) { return meet(*boxes.control, boxes.server_blocks + 1); }

}  // namespace gpumalloc::service
