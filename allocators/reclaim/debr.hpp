#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "allocators/reclaim/domain.hpp"
#include "allocators/reclaim/epochs.hpp"
#include "allocators/reclaim/orphans.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::reclaim {

/// A handle that can lend a reclaimer one word for each block, outside it, and say when memory is
/// short. Blocks that are retired together have consecutive places.
template <class P>
concept Pool =
    Handle<P> && requires(const P pool, void* block, std::uint32_t place, std::uint64_t* link) {
      { pool.take_link(block, place) } -> std::same_as<std::uint64_t*>;
      { pool.return_link(link) } -> std::same_as<void*>;
      { pool.running_low() } -> std::same_as<bool>;
    };

/// A block of threads' limbo, in shared memory.
///
/// An object retired under announcement e may have been found by a reader that announces e + 1,
/// which is gone only when the epoch reaches e + 3. Hence three bags.
struct Limbo {
  static constexpr unsigned bag_count = 3;
  static constexpr unsigned bag_capacity = 256;

  /// Each entry heads a chain of links, so a full bag grows and loses nothing.
  std::uint64_t bags[bag_count][bag_capacity];
  std::uint32_t retired;  ///< Into the current bag.
  std::uint32_t current_bag;
  std::int32_t claim;
  Epochs::Membership member;
};

/// Distributed epoch-based reclamation, with a block of threads as the participant. `free` only
/// retires: the object stays intact until every block that was running has passed a checkpoint or
/// left, and then goes back to the pool. What a leaving block still holds waits for a later one,
/// which suits a pool that owns its domain; `over` is for any other heap.
template <Pool P>
class Debr {
 public:
  static constexpr unsigned bag_count = Limbo::bag_count;
  static constexpr unsigned bag_capacity = Limbo::bag_capacity;

  using Shared = Limbo;

  SIMT_FN Debr(const P& pool, const Domain& domain) : pool_(pool), domain_(domain) {}
  Debr(const P& pool, const Epochs& epochs, const Orphans& orphans)
      : Debr(pool, Domain{epochs, orphans}) {}

  [[nodiscard]] SIMT_FN const P& pool() const { return pool_; }
  [[nodiscard]] SIMT_FN const Domain& domain() const { return domain_; }
  /// What the block announces.
  [[nodiscard]] SIMT_FN std::uint32_t epoch() const { return shared_->member.epoch; }

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const { return pool_.malloc(size); }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    const std::uint32_t number = simt::fetch_add(&shared_->retired, 1);
    const std::uint32_t bag = shared_->current_bag;
    // Times the golden ratio, which keeps the places of any number of bags far apart.
    const std::uint32_t first_place = (shared_->member.slot * bag_count + bag) * 0x9e3779b9;
    std::uint64_t* link = pool_.take_link(block, first_place + number);
    simt::store(link, simt::exchange(&shared_->bags[bag][number % bag_capacity],
                                     reinterpret_cast<std::uintptr_t>(link)));
  }

  /// With all that has been retired and not reclaimed.
  [[nodiscard]] SIMT_FN std::int64_t live_bytes() const
    requires CountsLiveBytes<P>
  {
    return pool_.live_bytes();
  }

  SIMT_FN void enter(Shared& shared) {
    shared_ = &shared;
    for (unsigned bag = 0; bag < bag_count; ++bag) {
      for_each_entry(bag, [](std::uint64_t& head) { head = 0; });
    }
    if (leads()) {
      shared.retired = 0;
      shared.current_bag = 0;
      shared.member = domain_.epochs.join();
    }
    simt::sync_block();
    release_orphans();
    domain_.epochs.try_advance(epoch());
    // What earlier blocks left behind may be the only memory there is.
    if (simt::any_in_block(leads() && pool_.running_low() && domain_.orphans.any())) {
      await_epochs_a_while(bag_count + 1);
    }
  }

  /// The block holds no retired object here.
  SIMT_FN void checkpoint() const {
    // When memory is short, a block that would outrun the epoch waits, which bounds limbo. Every
    // thread looks at the bag, since only the last to come sees all of it.
    const bool bag_is_full = simt::load(&shared_->retired) > domain_.bag_limit;
    const bool waits = simt::any_in_block(bag_is_full || (leads() && pool_.running_low()));
    await_epochs_a_while(waits ? 1 : 0);
  }

  SIMT_FN void leave() const {
    simt::sync_block();
    orphan_bags();
    quit();
  }

  /// Reclaims all that has been retired. Waits as long as another block passes no checkpoint.
  SIMT_FN void drain() const {
    simt::sync_block();
    await_epochs(bag_count + 1, [](bool /*moved*/) { return false; });
  }

 protected:
  SIMT_FN static bool leads() { return simt::thread_in_block() == 0; }

  /// Follows a block barrier.
  [[nodiscard]] SIMT_FN bool holds_any() const {
    bool holds = false;
    for (unsigned bag = 0; bag < bag_count; ++bag) {
      for_each_entry(bag, [&](std::uint64_t head) { holds |= head != 0; });
    }
    return simt::any_in_block(holds);
  }

  /// Follows a block barrier, and empties the bags.
  SIMT_FN void orphan_bags() const {
    bool left_some = false;
    for (unsigned bag = 0; bag < bag_count; ++bag) {
      for_each_entry(bag, [&](std::uint64_t& head) {
        left_some |= head != 0;
        walk(head, [&](std::uint64_t* link) {
          simt::store(link, domain_.orphans.push(epoch(), reinterpret_cast<std::uintptr_t>(link)));
        });
        head = 0;
      });
    }
    if (simt::any_in_block(left_some) && leads()) domain_.orphans.mark_filled(epoch());
  }

  /// Follows a block barrier.
  SIMT_FN void quit() const {
    if (leads()) domain_.epochs.quit(shared_->member);
  }

  /// Follows a block barrier. Steps until the block has passed `count` epochs, or `gives_up`, which
  /// its first thread calls, says so. Takes one step even if `count` is zero.
  template <class GivesUp>
  SIMT_FN void await_epochs(unsigned count, GivesUp gives_up) const {
    for (;;) {
      const bool moved = step();
      if (moved && count > 0) --count;
      if (count == 0 || simt::any_in_block(leads() && gives_up(moved))) return;
      if (!moved) simt::pause("the epoch to advance", 200);
    }
  }

 private:
  // A stalled block must slow the others down, not stop them.
  static constexpr std::uint64_t patience_ns = 2'000'000;

  SIMT_FN void await_epochs_a_while(unsigned count) const {
    const simt::Deadline deadline(patience_ns);
    await_epochs(count, [&](bool /*moved*/) { return deadline.passed(); });
  }

  template <class Visit>
  SIMT_FN void for_each_entry(unsigned bag, Visit visit) const {
    for (unsigned entry = simt::thread_in_block(); entry < bag_capacity;
         entry += simt::block_size()) {
      visit(shared_->bags[bag][entry]);
    }
  }

  /// `visit` may overwrite the link.
  template <class Visit>
  SIMT_FN void walk(std::uint64_t chain, Visit visit) const {
    // The vote keeps the lanes together, so that a pool can serve them as one.
    for (const auto lanes = simt::Lanes::active(); lanes.ballot(chain != 0) != 0;) {
      if (chain == 0) continue;
      auto* link = static_cast<std::uint64_t*>(simt::device_pointer(chain));
      chain = simt::load(link);
      visit(link);
    }
  }

  SIMT_FN void release(std::uint64_t chain) const {
    walk(chain, [&](std::uint64_t* link) { pool_.free(pool_.return_link(link)); });
  }

  SIMT_FN void release_orphans() const {
    domain_.orphans.empty(epoch() - bag_count, shared_->claim,
                          [&](std::uint64_t chain) { release(chain); });
  }

  /// Follows a block barrier. Returns whether the block is in a new epoch.
  SIMT_FN bool step() const {
    bool moved = leads() && domain_.epochs.follow(shared_->member);
    if (moved) {
      shared_->current_bag = (shared_->current_bag + 1) % bag_count;
      shared_->retired = 0;
    }
    moved = simt::any_in_block(moved);
    if (moved) {
      for_each_entry(shared_->current_bag, [&](std::uint64_t& head) {
        release(head);
        head = 0;
      });
      release_orphans();
    }
    domain_.epochs.try_advance(epoch());
    return moved;
  }

  P pool_;
  Domain domain_;
  Shared* shared_ = nullptr;
};

}  // namespace gpumalloc::reclaim
