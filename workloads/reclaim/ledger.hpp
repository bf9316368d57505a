#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::workloads::readers {

/// How many nodes were retired and reclaimed in each epoch, by the epoch that their block of
/// threads announced.
struct Ledger {
  /// The last row also takes all later epochs.
  static constexpr std::uint32_t row_count = 1U << 18;

  struct Row {
    std::uint64_t retired;
    std::uint64_t reclaimed;
  };

  struct Totals {
    std::uint32_t last_row;
    std::uint32_t stale_reads;
    std::uint64_t stalled_ns;
  };

  /// What a block has yet to enter, in shared memory.
  struct Pending {
    std::uint32_t retired;
    std::uint32_t reclaimed;
  };

  Row* rows = nullptr;
  Totals* totals = nullptr;

  /// By a whole block that has gone from one epoch to another, or stayed. It reclaims on arriving.
  SIMT_FN void enter(Pending& pending, std::uint32_t from, std::uint32_t to) const {
    if (simt::thread_in_block() != 0) return;
    const std::uint32_t last = simt::min(to, row_count - 1);
    simt::fetch_add(&rows[simt::min(from, last)].retired, simt::exchange(&pending.retired, 0));
    simt::fetch_add(&rows[last].reclaimed, simt::exchange(&pending.reclaimed, 0));
    simt::fetch_max(&totals->last_row, last);
  }
};

}  // namespace gpumalloc::workloads::readers
