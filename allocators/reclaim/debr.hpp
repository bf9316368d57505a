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

/// A handle that can lend a reclaimer one word beside each block, and say when memory is short.
template <class P>
concept Pool = Handle<P> && requires(const P pool, void* block) {
  { pool.link(block) } -> std::same_as<std::uint64_t*>;
  { pool.running_low() } -> std::same_as<bool>;
};

/// A block of threads' limbo, in shared memory.
///
/// An object retired under announcement e may have been found by a reader that announces e + 1,
/// which is gone only when the epoch reaches e + 3. Hence three bags.
struct Limbo {
  static constexpr unsigned bag_count = 3;
  static constexpr unsigned bag_capacity = 256;

  /// Each entry heads a chain, so a full bag grows through its objects' links and loses nothing.
  std::uint64_t bags[bag_count][bag_capacity];
  std::uint32_t retired;  ///< Into the current bag.
  std::uint32_t current_bag;
  std::int32_t claim;
  Epochs::Membership member;
};

/// Distributed epoch-based reclamation, with a block of threads as the participant. `free` only
/// retires: the object stays intact until every block that was running has passed a checkpoint or
/// left, and then goes back to the pool.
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
    const std::uint32_t entry = simt::fetch_add(&shared_->retired, 1) % bag_capacity;
    simt::store(pool_.link(block), simt::exchange(&shared_->bags[shared_->current_bag][entry],
                                                  reinterpret_cast<std::uintptr_t>(block)));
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
      await_epochs(bag_count + 1, patience_ns);
    }
  }

  /// The block holds no retired object here.
  SIMT_FN void checkpoint() const {
    // When memory is short, a block that would outrun the epoch waits, which bounds limbo. Every
    // thread looks at the bag, since only the last to come sees all of it.
    const bool bag_is_full = simt::load(&shared_->retired) > domain_.bag_limit;
    const bool waits = simt::any_in_block(bag_is_full || (leads() && pool_.running_low()));
    await_epochs(waits ? 1 : 0, patience_ns);
  }

  SIMT_FN void leave() const {
    simt::sync_block();
    bool left_some = false;
    for (unsigned bag = 0; bag < bag_count; ++bag) {
      for_each_entry(bag, [&](std::uint64_t head) {
        left_some |= head != 0;
        walk(head, [&](void* block) {
          simt::store(pool_.link(block),
                      domain_.orphans.push(epoch(), reinterpret_cast<std::uintptr_t>(block)));
        });
      });
    }
    left_some = simt::any_in_block(left_some);
    if (!leads()) return;
    if (left_some) domain_.orphans.mark_filled(epoch());
    domain_.epochs.quit(shared_->member);
  }

  /// Reclaims all that has been retired. Waits as long as another block passes no checkpoint.
  SIMT_FN void drain() const {
    simt::sync_block();
    await_epochs(bag_count + 1, for_ever_ns);
  }

 private:
  // A stalled block must slow the others down, not stop them.
  static constexpr std::uint64_t patience_ns = 2'000'000;
  static constexpr std::uint64_t for_ever_ns = std::uint64_t{1} << 62;

  SIMT_FN static bool leads() { return simt::thread_in_block() == 0; }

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
      void* block = reinterpret_cast<void*>(chain);
      chain = simt::load(pool_.link(block));
      visit(block);
    }
  }

  SIMT_FN void release(std::uint64_t chain) const {
    walk(chain, [&](void* block) { pool_.free(block); });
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

  /// Follows a block barrier, and takes one step even if `count` is zero.
  SIMT_FN void await_epochs(unsigned count, std::uint64_t nanoseconds) const {
    const simt::Deadline deadline(nanoseconds);
    for (;;) {
      const bool moved = step();
      if (moved && count > 0) --count;
      if (count == 0 || simt::any_in_block(leads() && deadline.passed())) return;
      if (!moved) simt::pause("the epoch to advance", 200);
    }
  }

  P pool_;
  Domain domain_;
  Shared* shared_ = nullptr;
};

}  // namespace gpumalloc::reclaim
