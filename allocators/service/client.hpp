#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "allocators/service/mailboxes.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::service {

/// The application's handle to the service, whichever allocator stands behind it. No two threads
/// may be one requester at a time, and each must `flush` before its kernel ends.
class Client {
 public:
  struct Future {
    std::uint32_t bit = 0;  ///< The mailbox it holds. Without one, its result is null.
  };

  explicit Client(const Mailboxes& mailboxes) : boxes_(mailboxes) {}

  SIMT_FN void set_requester(std::uint64_t number) { requester_ = number; }

  /// Past `Mailboxes::futures` outstanding, or from a requester with no mailbox, it gives null.
  SIMT_FN Future post(std::size_t size) {
    const std::uint32_t idle = simt::low_bits(boxes_.futures) & ~outstanding_;
    if (size == 0 || idle == 0 || requester() >= boxes_.requesters) return {};
    const Future future{idle & (0 - idle)};
    outstanding_ |= future.bit;
    simt::store(mailbox(future), Mailboxes::request(size));
    return future;
  }

  /// Once for each future.
  SIMT_FN void* get(Future future) {
    if (future.bit == 0) return nullptr;
    outstanding_ &= ~future.bit;
    // Acquire: the block's last owner's writes come before ours.
    return Mailboxes::block_in(
        simt::wait_until<simt::acquire>(mailbox(future), "the manager's reply",
                                        [](auto word) { return !Mailboxes::is_request(word); }));
  }

  SIMT_FN void* malloc(std::size_t size) { return get(post(size)); }

  /// Returns once posted, having waited only for the caller's previous free. The caller must be a
  /// requester with a mailbox.
  SIMT_FN void free(void* block) {
    if (block == nullptr) return;
    flush();
    // Release: our writes to the block come before the collector's free.
    simt::store<simt::release>(boxes_.frees + requester(), reinterpret_cast<std::uintptr_t>(block));
    free_outstanding_ = true;
  }

  SIMT_FN void flush() {
    if (!free_outstanding_) return;
    simt::wait_until(boxes_.frees + requester(), "the collector",
                     [](auto word) { return word == 0; });
    free_outstanding_ = false;
  }

 private:
  [[nodiscard]] SIMT_FN std::uint64_t requester() const {
    return requester_ != unnamed_requester ? requester_ : simt::thread_index();
  }

  [[nodiscard]] SIMT_FN std::uint64_t* mailbox(Future future) const {
    return boxes_.allocations + simt::lowest_bit(future.bit) * boxes_.requesters + requester();
  }

  Mailboxes boxes_;
  std::uint64_t requester_ = unnamed_requester;
  std::uint32_t outstanding_ = 0;
  bool free_outstanding_ = false;
};

static_assert(Handle<Client> && HasFutures<Client> && HasRequesters<Client>);

}  // namespace gpumalloc::service
