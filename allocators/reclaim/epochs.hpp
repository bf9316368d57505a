#pragma once

#include <cstdint>

#include "allocators/arena.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::reclaim {

/// The global epoch, and what each running block of threads has announced. While a block announces
/// epoch e, the global epoch is e or e + 1.
///
/// A block holds a slot only while it runs, so grids may have any size and kernels may overlap.
class Epochs {
 public:
  Epochs() = default;

  explicit Epochs(Arena& arena)
      : epoch_(arena.take<std::uint32_t>(1)),
        slots_used_(arena.take<std::uint32_t>(1)),
        slots_(arena.take<std::uint32_t>(slot_count)) {}

  struct Membership {
    std::uint32_t slot;
    std::uint32_t epoch;
  };

  /// By one thread of a block.
  [[nodiscard]] SIMT_FN Membership join() const {
    // Low slots first, to keep scans short. The odd step visits every slot.
    constexpr std::uint32_t usual_blocks = 2048;
    Membership member{static_cast<std::uint32_t>(simt::block_index() % usual_blocks),
                      simt::load(epoch_)};
    while (simt::compare_and_swap(slots_ + member.slot, quiescent, active(member.epoch)) !=
           quiescent) {
      member.slot = (member.slot + usual_blocks + 1) % slot_count;
    }
    if (simt::load(slots_used_) <= member.slot) simt::fetch_max(slots_used_, member.slot + 1);
    // Until the slot was visible, the epoch could run ahead by any amount.
    simt::fence<simt::seq_cst>();
    while (follow(member)) {
    }
    return member;
  }

  /// By one thread, when its block holds no retired object. Returns whether the epoch had moved.
  SIMT_FN bool follow(Membership& member) const {
    // Acquire: whatever the blocks of earlier epochs did comes before our reclaiming.
    const std::uint32_t epoch = simt::load<simt::acquire>(epoch_);
    if (epoch == member.epoch) return false;
    member.epoch = epoch;
    // Release: this block's reads come before the announcement that lets others reclaim.
    simt::store<simt::release>(slots_ + member.slot, active(epoch));
    // A store followed by loads: either a scan sees the announcement, or we see what it followed.
    simt::fence<simt::seq_cst>();
    return true;
  }

  /// By a whole block that announces `epoch`: advances it if no block is behind.
  SIMT_FN void try_advance(std::uint32_t epoch) const {
    bool behind = simt::load(epoch_) != epoch;
    const std::uint32_t used = behind ? 0 : simt::load(slots_used_);
    for (std::uint32_t slot = simt::thread_in_block(); slot < used; slot += simt::block_size()) {
      const std::uint32_t announced = simt::load(slots_ + slot);
      behind |= announced != quiescent && announced != active(epoch);
    }
    // A fence acquires only through its own thread's loads.
    if (!behind && simt::thread_in_block() < used) simt::fence<simt::acquire>();
    if (simt::any_in_block(behind) || simt::thread_in_block() != 0) return;
    // The barrier and this fence pass on what the scan acquired, with the new epoch.
    simt::fence<simt::acq_rel>();
    simt::compare_and_swap(epoch_, epoch, epoch + 1);
  }

  /// By one thread, after a block barrier.
  SIMT_FN void quit(const Membership& member) const {
    simt::store<simt::release>(slots_ + member.slot, quiescent);
  }

 private:
  // More than any GPU keeps resident. If they ran out, a block would wait for one to leave.
  static constexpr std::uint32_t slot_count = 8192;
  static constexpr std::uint32_t quiescent = 0;

  SIMT_FN static std::uint32_t active(std::uint32_t epoch) { return epoch << 1 | 1; }

  std::uint32_t* epoch_ = nullptr;
  std::uint32_t* slots_used_ = nullptr;
  std::uint32_t* slots_ = nullptr;
};

}  // namespace gpumalloc::reclaim
