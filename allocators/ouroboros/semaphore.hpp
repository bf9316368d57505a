#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/bits.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::ouroboros {

/// Counts a class's pages: those available, those that suppliers are preparing, and those that
/// waiters have been promised. Relaxed throughout: it only says that a page exists, and the queue
/// entry that names the page carries the ordering.
class BulkSemaphore {
 public:
  /// The most pages that a class may own.
  static constexpr std::uint32_t largest_count = 1U << 24;

  /// Takes `wanted` pages, or what is left once the class cannot grow. `supply` tries to enqueue
  /// `batch` new pages, and returns whether it did.
  template <class Supply>
  SIMT_FN std::uint32_t acquire(std::int32_t wanted, std::int32_t batch, Supply supply) {
    for (bool can_grow = true;;) {
      std::uint64_t word = simt::load(&word_);
      if (count(word) >= wanted) {
        if (count(simt::fetch_sub(&word_, available(wanted))) >= wanted) return wanted;
        word = simt::fetch_add(&word_, available(wanted)) + available(wanted);
      }

      const Step step = commit_step(word, wanted, can_grow ? batch : 0);
      if (step.role == Role::taker) return step.pages;
      if (step.role == Role::supplier) {
        can_grow = supply();
        simt::fetch_add(&word_, available(can_grow ? batch : 0) - step.change);
      } else if (step.role == Role::waiter) {
        await(wanted);
        simt::fetch_sub(&word_, step.change);
      } else {
        simt::pause("Ouroboros's semaphore to settle", 100);
      }
    }
  }

  SIMT_FN void signal(std::int32_t pages) { simt::fetch_add(&word_, available(pages)); }

 private:
  // From the top: count (26 bits, signed, since a hopeful subtraction may overdraw it), expected
  // (19) and reserved (19). A signed field at the top needs no bias, so zero is the initial state.
  static constexpr unsigned field_bits = 19;
  static constexpr std::int32_t field_limit = (1 << field_bits) - 1;

  enum class Role : std::uint8_t { taker, supplier, waiter, bystander };

  struct Step {
    Role role;
    std::uint64_t change = 0;
    std::uint32_t pages = 0;
  };

  SIMT_FN static std::int32_t count(std::uint64_t word) {
    return static_cast<std::int32_t>(static_cast<std::int64_t>(word) >> 2 * field_bits);
  }
  SIMT_FN static std::int32_t expected(std::uint64_t word) {
    return static_cast<std::int32_t>(word >> field_bits & field_limit);
  }
  SIMT_FN static std::int32_t reserved(std::uint64_t word) {
    return static_cast<std::int32_t>(word & field_limit);
  }
  SIMT_FN static std::uint64_t available(std::int32_t pages) {
    return static_cast<std::uint64_t>(pages) << 2 * field_bits;
  }

  SIMT_FN static Step take(std::int32_t pages) {
    return {Role::taker, 0 - available(pages), static_cast<std::uint32_t>(pages)};
  }

  /// A field that would overflow makes a bystander, who tries again.
  SIMT_FN static Step choose_step(std::uint64_t word, std::int32_t wanted, std::int32_t batch) {
    if (batch == 0) {
      // Null must wait for pages on their way, and for overdrafts to be put back.
      const bool settled = count(word) >= wanted || (expected(word) == 0 && count(word) >= 0);
      return settled ? take(simt::min(count(word), wanted)) : Step{Role::bystander};
    }
    if (count(word) + expected(word) - reserved(word) < wanted) {
      if (expected(word) + batch > field_limit) return {Role::bystander};
      return {Role::supplier, static_cast<std::uint64_t>(batch) << field_bits};
    }
    if (count(word) >= wanted) return take(wanted);
    if (reserved(word) + wanted > field_limit) return {Role::bystander};
    return {Role::waiter, static_cast<std::uint64_t>(wanted)};
  }

  SIMT_FN Step commit_step(std::uint64_t word, std::int32_t wanted, std::int32_t batch) {
    for (;;) {
      const Step step = choose_step(word, wanted, batch);
      if (step.change == 0) return step;
      const std::uint64_t seen = simt::compare_and_swap(&word_, word, word + step.change);
      if (seen == word) return step;
      word = seen;
    }
  }

  SIMT_FN void await(std::int32_t wanted) const {
    for (unsigned sleep_ns = 10;; sleep_ns += 10) {
      const std::uint64_t word = simt::load(&word_);
      if (count(word) >= wanted || reserved(word) >= count(word) + expected(word)) return;
      simt::pause_on(&word_, word, "an Ouroboros supplier's pages", sleep_ns);
    }
  }

  std::uint64_t word_ = 0;
};

}  // namespace gpumalloc::ouroboros
