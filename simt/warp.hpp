#pragma once

#include <cstdint>
#include <type_traits>

#include "simt/bits.hpp"
#include "simt/cpu/runtime.hpp"
#include "simt/function.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::simt {

/// Some lanes of the calling thread's warp, the caller among them. All of them must make each
/// collective call.
class Lanes {
 public:
  SIMT_FN explicit Lanes(std::uint32_t mask) : mask_(mask) {}

  /// The lanes that happen to be here together: a snapshot, which promises nothing about others.
#ifdef __CUDA_ARCH__
  SIMT_FN static Lanes active() {
    // The caller's bit is set already. But CUDA 13.0's assembler takes a bare snapshot to be the
    // same in all lanes that run together later, even lanes from different turns of a loop, and
    // then lets some of them pass a collective alone. This makes it compare the masks.
    std::uint32_t own_bit = 0;
    asm volatile("mov.u32 %0, %%lanemask_eq;" : "=r"(own_bit));
    return Lanes(__activemask() | own_bit);
  }
#else
  [[gnu::always_inline]] SIMT_FN static Lanes active() { return Lanes(cpu::active_lanes()); }
#endif

  /// Every lane that the warp has: fewer than 32 in the last warp of some blocks.
  SIMT_FN static Lanes whole_warp() {
    return Lanes(low_bits(block_size() - warp_in_block() * warp_size));
  }

  [[nodiscard]] SIMT_FN std::uint32_t mask() const { return mask_; }
  [[nodiscard]] SIMT_FN bool is_full_warp() const { return mask_ == ~0U; }
  [[nodiscard]] SIMT_FN bool is_lone_lane() const { return (mask_ & (mask_ - 1)) == 0; }
  [[nodiscard]] SIMT_FN unsigned size() const { return count_bits(mask_); }
  [[nodiscard]] SIMT_FN unsigned rank() const { return count_bits(below()); }
  [[nodiscard]] SIMT_FN unsigned leader() const { return lowest_bit(mask_); }
  [[nodiscard]] SIMT_FN bool leads() const { return below() == 0; }
  /// The nearest lane below the caller, who must not lead.
  [[nodiscard]] SIMT_FN unsigned previous() const { return highest_bit(below()); }

  /// The highest of these lanes that is in `candidates` and not above the caller. There must be
  /// one.
  [[nodiscard]] SIMT_FN unsigned nearest_of(std::uint32_t candidates) const {
    return highest_bit((below() | 1U << lane()) & candidates);
  }

  /// The only collective that orders memory among the lanes.
  SIMT_FN void sync() const {
#ifdef __CUDA_ARCH__
    __syncwarp(mask_);
#else
    cpu::warp_collective(cpu::Collective::sync, mask_, 0);
#endif
  }

  [[nodiscard]] SIMT_FN std::uint32_t ballot(bool vote) const {
#ifdef __CUDA_ARCH__
    return __ballot_sync(mask_, vote);
#else
    return static_cast<std::uint32_t>(cpu::warp_collective(cpu::Collective::ballot, mask_, vote));
#endif
  }

  /// The lanes that passed the same address as the caller. An address and not a number, because
  /// lanes that are here together may be working on different heaps.
  [[nodiscard]] SIMT_FN Lanes matching(const void* address) const {
    const auto key = reinterpret_cast<std::uintptr_t>(address);
#ifdef __CUDA_ARCH__
    return Lanes(__match_any_sync(mask_, key));
#else
    return Lanes(
        static_cast<std::uint32_t>(cpu::warp_collective(cpu::Collective::match, mask_, key)));
#endif
  }

  /// Whether all passed the same address. Quicker than `matching`, whose time grows with the
  /// groups.
  [[nodiscard]] SIMT_FN bool agree_on(const void* address) const {
#ifdef __CUDA_ARCH__
    int agreed = 0;
    __match_all_sync(mask_, reinterpret_cast<std::uintptr_t>(address), &agreed);
    return agreed != 0;
#else
    return matching(address).mask() == mask_;
#endif
  }

  template <class T>
  [[nodiscard]] SIMT_FN T shuffle(T value, unsigned source_lane) const {
    static_assert(std::is_unsigned_v<T>);
#ifdef __CUDA_ARCH__
    return __shfl_sync(mask_, value, static_cast<int>(source_lane));
#else
    return static_cast<T>(
        cpu::warp_collective(cpu::Collective::shuffle, mask_, value, source_lane));
#endif
  }

  template <class T>
  [[nodiscard]] SIMT_FN T* shuffle(T* pointer, unsigned source_lane) const {
    return reinterpret_cast<T*>(shuffle(reinterpret_cast<std::uintptr_t>(pointer), source_lane));
  }

  template <class T>
  [[nodiscard]] SIMT_FN T from_leader(T value) const {
    return shuffle(value, leader());
  }

  struct Sums {
    std::uint64_t before;  ///< Of the lanes below the caller.
    std::uint64_t total;
  };

  [[nodiscard]] SIMT_FN Sums sums(std::uint64_t value) const {
    if (ballot(value == from_leader(value)) == mask_) return {value * rank(), value * size()};

    // Pointer jumping, because the mask may have gaps: each round doubles the lanes summed.
    constexpr unsigned none = warp_size;
    std::uint64_t sum = value;
    unsigned behind = leads() ? none : previous();
    for (unsigned covered = 1; covered < size(); covered *= 2) {
      const unsigned source = behind == none ? lane() : behind;
      const std::uint64_t their_sum = shuffle(sum, source);
      const unsigned behind_them = shuffle(behind, source);
      if (behind != none) sum += their_sum;
      behind = behind_them;
    }
    return {sum - value, shuffle(sum, highest_bit(mask_))};
  }

 private:
  [[nodiscard]] SIMT_FN std::uint32_t below() const {
#ifdef __CUDA_ARCH__
    // Volatile, as in `active`, or it would be kept in a register all through a rare loop.
    std::uint32_t lower_lanes = 0;
    asm volatile("mov.u32 %0, %%lanemask_lt;" : "=r"(lower_lanes));
    return mask_ & lower_lanes;
#else
    return mask_ & low_bits(lane());
#endif
  }

  std::uint32_t mask_;
};

/// `Lanes` that are only the caller, for whom collectives cost nothing. Masks have it as lane 0.
struct LoneLane {
  SIMT_FN static unsigned size() { return 1; }
  SIMT_FN static unsigned rank() { return 0; }
  SIMT_FN static unsigned leader() { return 0; }
  SIMT_FN static bool leads() { return true; }
  SIMT_FN static std::uint32_t mask() { return 1; }
  SIMT_FN static void sync() {}
  SIMT_FN static std::uint32_t ballot(bool vote) { return vote ? 1 : 0; }

  template <class T>
  SIMT_FN static T shuffle(T value, unsigned /*source_lane*/) {
    return value;
  }
};

/// `Lanes` that are all 32, whose ranks need no counting.
struct FullWarp : Lanes {
  SIMT_FN FullWarp() : Lanes(~0U) {}

  SIMT_FN static unsigned size() { return warp_size; }
  SIMT_FN static unsigned rank() { return lane(); }
  SIMT_FN static unsigned leader() { return 0; }
  SIMT_FN static bool leads() { return lane() == 0; }
};

/// Calls `task` with the active lanes, and with those of them that pass the caller's address, in
/// the form that is cheapest. Before a collective over a mask that is not a constant, the GPU
/// spends two more on checking it.
template <class Task>
SIMT_FN auto with_matching_lanes(const void* address, Task task) {
  const Lanes lanes = Lanes::active();
  if (lanes.is_full_warp() && FullWarp().agree_on(address)) return task(FullWarp(), FullWarp());
  if (lanes.is_lone_lane()) return task(LoneLane{}, LoneLane{});
  return task(lanes, lanes.matching(address));
}

}  // namespace gpumalloc::simt
