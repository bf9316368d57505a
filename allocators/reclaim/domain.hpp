#pragma once

#include <cstdint>

#include "allocators/reclaim/epochs.hpp"
#include "allocators/reclaim/orphans.hpp"
#include "allocators/reclaim/records.hpp"

namespace gpumalloc::reclaim {

inline constexpr std::uint32_t no_bag_limit = ~std::uint32_t{0};

/// What all the blocks that share some objects must agree on. Kernels receive it by value. Any
/// block may free what another retired, so a domain serves one heap.
struct Domain {
  Epochs epochs;
  Orphans orphans;
  /// A block that has retired more objects in one epoch waits, at a checkpoint, for the next.
  std::uint32_t bag_limit = no_bag_limit;

  // For a heap that does not own the domain.
  Records records;
  std::uint32_t* blocks_at_work = nullptr;  ///< Those that have entered, and not begun to leave.
};

}  // namespace gpumalloc::reclaim
