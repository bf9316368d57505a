#pragma once

#include <cstddef>
#include <cstdint>

#include "simt/bits.hpp"

namespace gpumalloc::service {

/// What the servers and the host tell each other.
struct Control {
  /// In place of the arrivals, once somebody has given up waiting for the others to start.
  static constexpr std::uint32_t never_met = 1U << 31;

  std::uint32_t arrivals;
  std::uint32_t stop;
};

/// One word to a mailbox, with neighbouring requesters side by side. The word is the whole message
/// and has one writer at a time, so there is no lock.
struct Mailboxes {
  std::uint64_t* allocations;  ///< By future, then requester: a request, or the last reply.
  std::uint64_t* frees;        ///< By requester: a pointer, or zero once it has been freed.
  Control* control;
  std::uint64_t requesters;
  std::uint32_t futures;        ///< How many allocations a requester may have outstanding.
  std::uint32_t server_blocks;  ///< The manager's and the collector's together.

  SIMT_FN static std::uint64_t request(std::size_t size) {
    return simt::min<std::uint64_t>(size, ~std::uint64_t{0} >> 1) << 1 | 1;
  }
  SIMT_FN static std::uint64_t reply(void* block) {
    return reinterpret_cast<std::uintptr_t>(block) << 1;
  }
  SIMT_FN static bool is_request(std::uint64_t word) { return (word & 1) != 0; }
  SIMT_FN static std::size_t size_in(std::uint64_t request) { return request >> 1; }
  SIMT_FN static void* block_in(std::uint64_t reply) { return reinterpret_cast<void*>(reply >> 1); }
};

}  // namespace gpumalloc::service
