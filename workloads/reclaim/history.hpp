#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "workloads/reclaim/ledger.hpp"

namespace gpumalloc::workloads::readers {

/// The nodes so far, as every block left an epoch.
struct Moment {
  std::uint64_t epoch = 0;
  std::uint64_t retired = 0;
  std::uint64_t reclaimed = 0;

  [[nodiscard]] std::uint64_t in_limbo() const { return retired - reclaimed; }
};

/// A moment for each row.
std::vector<Moment> history_of(std::span<const Ledger::Row> rows);

/// The fullest of each of at most `most` - 1 equal stretches, and then the last moment.
std::vector<Moment> thinned(std::span<const Moment> history, std::size_t most);

}  // namespace gpumalloc::workloads::readers
