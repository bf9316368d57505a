#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::ouroboros {

/// Counts a class's free pages. A request that overdraws the balance keeps its place in the debt
/// and waits, and whoever takes the debt into a new batch supplies that batch. No step is a
/// compare-and-swap, which a stream of frees would defeat for as long as it lasted.
///
/// The balance is relaxed: it only says that a page exists, and the queue carries the ordering.
class BulkSemaphore {
 public:
  /// The most pages that a class may own.
  static constexpr std::uint32_t largest_count = 1U << 30;

  /// Takes `wanted` pages, or what is left once the class cannot grow. `supply` tries to enqueue
  /// `batch` new pages, a power of two, and returns whether it did. One refusal is final.
  template <class Supply>
  SIMT_FN std::uint32_t acquire(std::int32_t wanted, std::uint32_t batch, Supply supply) {
    const std::uint64_t before = simt::fetch_sub(&word_, wanted);
    if (balance(before) >= wanted) return wanted;

    if ((before & dry) == 0) {
      const std::int32_t debt = wanted - balance(before);
      SIMT_ROLLED
      for (std::int32_t batches = batches_for(debt, batch) - batches_for(debt - wanted, batch);
           batches > 0; --batches) {
        prepare(batch, supply);
      }
      if (await(before, debt)) return wanted;
    }
    simt::fetch_add(&word_, wanted);
    return take_remainder(wanted);
  }

  SIMT_FN void signal(std::uint32_t pages) {
    simt::fetch_add(&word_, std::uint64_t{pages} << 32 | pages);
  }

  /// While no call is under way.
  [[nodiscard]] SIMT_FN std::int32_t count() const { return balance(word_); }

 private:
  // From the top: pages ever signalled (32 bits, wrapping), `dry`, and the biased balance (31).
  // The debt is at most a page for each running thread.
  static constexpr std::uint64_t dry = 1U << 31;
  static constexpr std::int32_t bias = 1 << 28;
  static constexpr std::uint32_t refused = 1U << 31;

  SIMT_FN static std::int32_t balance(std::uint64_t word) {
    return static_cast<std::int32_t>(word % dry) - bias;
  }

  SIMT_FN static std::int32_t batches_for(std::int32_t debt, std::uint32_t batch) {
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): a batch is never empty.
    return debt > 0 ? ((debt - 1) >> simt::highest_bit(batch)) + 1 : 0;
  }

  /// After a refusal the last supplier out declares the class dry, so that nobody gets null while
  /// pages are on their way. The fences keep the attempt and its signal within the count.
  template <class Supply>
  SIMT_FN void prepare(std::uint32_t batch, Supply supply) {
    simt::fetch_add(&suppliers_, 1);
    simt::fence<simt::release>();
    if (supply()) {
      signal(batch);
    } else {
      simt::fetch_or(&suppliers_, refused);
    }
    simt::fence<simt::acq_rel>();
    if (simt::fetch_sub<simt::acquire>(&suppliers_, 1) == refused + 1) simt::fetch_or(&word_, dry);
  }

  /// Returns whether `debt` pages were signalled after `before`, or false if the class ran dry.
  [[nodiscard]] SIMT_FN bool await(std::uint64_t before, std::int32_t debt) const {
    for (unsigned sleep_ns = 10;; sleep_ns += 10) {
      const std::uint64_t word = simt::load(&word_);
      const auto signalled = static_cast<std::uint32_t>((word >> 32) - (before >> 32));
      if (signalled >= static_cast<std::uint32_t>(debt) || balance(word) >= 0) return true;
      if ((word & dry) != 0) return false;
      simt::pause_on(&word_, word, "an Ouroboros supplier's pages", sleep_ns);
    }
  }

  SIMT_FN std::int32_t take_remainder(std::int32_t wanted) {
    std::int32_t taken = 0;
    for (unsigned sleep_ns = 10; taken < wanted; sleep_ns += 10) {
      const std::uint64_t word = simt::load(&word_);
      const std::int32_t asked = simt::min(balance(word), wanted - taken);
      if (asked == 0) break;
      if (asked < 0) {
        // An overdraft may hide free pages.
        simt::pause_on(&word_, word, "Ouroboros's semaphore to settle", sleep_ns);
        continue;
      }
      const std::int32_t found = simt::max(balance(simt::fetch_sub(&word_, asked)), 0);
      if (found < asked) simt::fetch_add(&word_, asked - found);
      taken += simt::min(found, asked);
    }
    return taken;
  }

  std::uint64_t word_ = bias;
  std::uint32_t suppliers_ = 0;  ///< Those at work, below `refused`.
};

}  // namespace gpumalloc::ouroboros
