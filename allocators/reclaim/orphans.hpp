#pragma once

#include <cstdint>

#include "allocators/arena.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::reclaim {

/// Retired objects whose block of threads has ended, in chains by the epoch that it last announced.
///
/// A generation is filled only by blocks that announce e and emptied only by blocks that announce
/// e + 3, which never run together. The epochs order the two, so everything here is relaxed.
class Orphans {
 public:
  Orphans() = default;

  /// `chains`, a power of two, bounds how many threads can share the emptying of a generation.
  Orphans(Arena& arena, std::uint32_t chains)
      : progress_(arena.take<Progress>(generations)),
        heads_(arena.take<std::uint64_t>(std::size_t{generations} * chains)),
        chains_(static_cast<std::int32_t>(chains)) {}

  /// Makes `object` the head of a chain, and returns the old head for its link.
  [[nodiscard]] SIMT_FN std::uint64_t push(std::uint32_t epoch, std::uint64_t object) const {
    return simt::exchange(head(epoch, simt::thread_index() & (chains_ - 1)), object);
  }

  /// By one thread of each block that has pushed.
  SIMT_FN void mark_filled(std::uint32_t epoch) const {
    Progress& progress = progress_[epoch % generations];
    if (simt::load(&progress.unclaimed) == chains_) return;
    simt::store(&progress.unfinished, chains_);
    simt::store(&progress.unclaimed, chains_);
  }

  /// By a whole block: passes chains of the generation `epoch` to `release` until all are claimed.
  /// `claim` is a word of shared memory.
  template <class Release>
  SIMT_FN void empty(std::uint32_t epoch, std::int32_t& claim, Release release) const {
    Progress& progress = progress_[epoch % generations];
    const auto thread = static_cast<std::int32_t>(simt::thread_in_block());
    const auto threads = static_cast<std::int32_t>(simt::block_size());
    for (;;) {
      if (thread == 0) {
        claim =
            simt::load(&progress.unclaimed) > 0 ? simt::fetch_sub(&progress.unclaimed, threads) : 0;
      }
      simt::sync_block();
      const std::int32_t end = claim;
      if (thread < end) release(simt::exchange(head(epoch, end - 1 - thread), 0));
      simt::sync_block();
      if (end <= 0) return;
      // Release, so that a block that waits for memory finds it once this reaches zero.
      if (thread == 0) simt::fetch_sub<simt::release>(&progress.unfinished, threads);
    }
  }

  [[nodiscard]] SIMT_FN bool any() const {
    bool found = false;
    for (unsigned generation = 0; generation < generations; ++generation) {
      found |= simt::load(&progress_[generation].unfinished) > 0;
    }
    return found;
  }

 private:
  // At least five, since announcements differ by one at most; a power of two, so epochs may wrap.
  static constexpr unsigned generations = 8;

  struct Progress {
    std::int32_t unclaimed;
    std::int32_t unfinished;
  };

  [[nodiscard]] SIMT_FN std::uint64_t* head(std::uint32_t epoch, std::uint64_t chain) const {
    return heads_ + std::uint64_t{epoch % generations} * static_cast<std::uint32_t>(chains_) +
           chain;
  }

  Progress* progress_ = nullptr;
  std::uint64_t* heads_ = nullptr;
  std::int32_t chains_ = 0;
};

}  // namespace gpumalloc::reclaim
