#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "allocators/service/sm_usage.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::service {

/// Outstanding calls of one kind are the bits of a register.
inline constexpr std::uint32_t most_futures = 32;

inline std::uint32_t checked_futures(std::uint32_t futures) {
  if (futures == 0 || futures > most_futures) {
    throw std::invalid_argument("a requester may have from 1 to 32 futures");
  }
  return futures;
}

/// What the servers, the clients and the host tell each other during one run of the service.
struct Control {
  /// In place of the arrivals, once somebody has given up waiting for the others to start.
  static constexpr std::uint32_t never_met = 1U << 31;

  std::uint32_t arrivals;
  std::uint32_t stop;
  std::uint32_t stalled;  ///< A deadline passed after the start.
  std::uint32_t signed_in;
  std::uint64_t allocated;  ///< Blocks, added up as the servers end.
  std::uint64_t freed;

  SIMT_FN void give_up() {
    simt::store(&stalled, 1);
    simt::store(&stop, 1);
  }
};

/// One word to a mailbox. The word is the whole message and has one writer at a time, so there is
/// no lock. Mailboxes are numbered by future, then by requester, so that a warp's are adjacent.
struct Mailboxes {
  std::uint64_t* allocations;  ///< A request, or the last reply.
  std::uint64_t* frees;        ///< A pointer, or zero once it has been freed.
  Control* control;
  std::uint64_t requesters;
  std::uint32_t shared_frees;   ///< Mailboxes behind the requesters', for the frees of all others.
  std::uint32_t futures;        ///< Outstanding allocations for each requester, and as many frees.
  std::uint32_t server_blocks;  ///< The manager's and the collector's together.
  std::uint32_t spacing;        ///< In words, from one mailbox to the next.
  std::uint64_t patience_ns;    ///< The longest that the service may run.
  std::uint64_t first_client_ns;  ///< The longest that it waits for a client to sign in.
  SmUsage::Sheet sm_usage;

  [[nodiscard]] SIMT_FN std::uint64_t count() const { return requesters * futures; }

  SIMT_FN static std::uint64_t request(std::size_t size) {
    return simt::min<std::uint64_t>(size, ~std::uint64_t{0} >> 1) << 1 | 1;
  }
  SIMT_FN static std::uint64_t reply(void* block) {
    return reinterpret_cast<std::uintptr_t>(block) << 1;
  }
  SIMT_FN static bool is_request(std::uint64_t word) { return (word & 1) != 0; }
  SIMT_FN static std::size_t size_in(std::uint64_t request) { return request >> 1; }
  SIMT_FN static void* block_in(std::uint64_t reply) { return simt::device_pointer(reply >> 1); }
};

}  // namespace gpumalloc::service
