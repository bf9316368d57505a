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
/// may be one requester at a time, and each must `get` its allocations before its kernel ends.
class Client {
 public:
  struct Future {
    std::uint32_t bit = 0;  ///< The mailbox it holds. Without one, its result is null.
  };

  /// May be dropped: the free takes place all the same.
  struct FreeFuture {
    std::uint32_t bit = 0;
  };

  explicit SIMT_FN Client(const Mailboxes& mailboxes) : boxes_(mailboxes) {}

  SIMT_FN void set_requester(std::uint64_t number) { requester_ = number; }

  /// Counts the calling block's SM as the application's.
  SIMT_FN void sign_in() const { boxes_.census.sign(Role::main); }

  /// Past `Mailboxes::futures` outstanding, or from a requester with no mailbox, it gives null.
  SIMT_FN Future post(std::size_t size) {
    const std::uint32_t idle = simt::low_bits(boxes_.futures) & ~allocations_;
    if (size == 0 || idle == 0 || requester() >= boxes_.requesters) return {};
    const Future future{idle & (0 - idle)};
    allocations_ |= future.bit;
    simt::store(boxes_.allocations + place(future.bit), Mailboxes::request(size));
    return future;
  }

  /// Whether `get` would return at once.
  [[nodiscard]] SIMT_FN bool ready(Future future) const {
    return future.bit == 0 ||
           !Mailboxes::is_request(simt::load(boxes_.allocations + place(future.bit)));
  }

  /// Once for each future.
  SIMT_FN void* get(Future future) {
    if (future.bit == 0) return nullptr;
    const std::uint64_t* mailbox = boxes_.allocations + place(future.bit);
    const std::uint64_t* next_free = boxes_.frees + place(next_free_);
    std::uint64_t word = 0;
    const bool replied = await(mailbox, word, "the manager's reply", [&] {
      // Beside the other load this one is free, and it saves the next free a trip to L2.
      const std::uint64_t pending = (vacant_ & next_free_) == 0 ? simt::load(next_free) : 0;
      word = simt::load(mailbox);
      if (pending == 0) vacant_ |= next_free_;
      return !Mailboxes::is_request(word);
    });
    // The mailbox stays held, lest a late reply be taken for another request's.
    if (!replied) return nullptr;
    allocations_ &= ~future.bit;
    // The block's last owner's writes come before ours.
    simt::fence<simt::acquire>();
    return Mailboxes::block_in(word);
  }

  SIMT_FN void* malloc(std::size_t size) { return get(post(size)); }

  /// Past `Mailboxes::futures` outstanding, it first waits for the oldest. A requester with no
  /// mailbox cannot free.
  SIMT_FN FreeFuture post_free(void* block) {
    if (block == nullptr || requester() >= boxes_.requesters) return {};
    const FreeFuture future{next_free_};
    if (!await_vacancy(future.bit)) return {};
    // Release: our writes to the block come before the collector's free.
    simt::store<simt::release>(boxes_.frees + place(future.bit),
                               reinterpret_cast<std::uintptr_t>(block));
    vacant_ &= ~future.bit;
    posted_ |= future.bit;
    next_free_ = simt::max(future.bit << 1 & simt::low_bits(boxes_.futures), 1U);
    return future;
  }

  [[nodiscard]] SIMT_FN bool ready(FreeFuture future) const {
    return future.bit == 0 || simt::load(boxes_.frees + place(future.bit)) == 0;
  }

  /// Returns when the allocator has the block back.
  SIMT_FN void get(FreeFuture future) {
    if (future.bit != 0) await_vacancy(future.bit);
  }

  SIMT_FN void free(void* block) { post_free(block); }

  /// Waits for all of the caller's frees.
  SIMT_FN void flush() {
    SIMT_ROLLED
    for (; posted_ != 0; posted_ &= posted_ - 1) await_vacancy(posted_ & (0 - posted_));
  }

 private:
  [[nodiscard]] SIMT_FN std::uint64_t requester() const {
    return requester_ != unnamed_requester ? requester_ : simt::thread_index();
  }

  [[nodiscard]] SIMT_FN std::uint64_t place(std::uint32_t bit) const {
    return (simt::lowest_bit(bit) * boxes_.requesters + requester()) * boxes_.spacing;
  }

  SIMT_FN bool await_vacancy(std::uint32_t bit) {
    if ((vacant_ & bit) != 0) return true;
    const std::uint64_t* mailbox = boxes_.frees + place(bit);
    std::uint64_t word = 0;
    const auto is_vacant = [&] { return (word = simt::load(mailbox)) == 0; };
    if (!await(mailbox, word, "the collector", is_vacant)) return false;
    vacant_ |= bit;
    return true;
  }

  /// Calls `poll`, which loads the mailbox into `word`, until it returns true. Gives up, and fails
  /// the whole run of the service, if that has stopped or has outlasted its patience.
  template <class Poll>
  SIMT_FN bool await(const std::uint64_t* mailbox, const std::uint64_t& word, const char* reason,
                     Poll poll) const {
    if (poll()) return true;
    const std::uint64_t start = simt::now_ns();
    // Ever more rarely, since all who wait for a slow allocator look at the same word.
    for (unsigned log_ns = 20; !poll();) {
      const std::uint64_t waited = simt::now_ns() - start;
      if (waited >> log_ns != 0) {
        if (waited > boxes_.patience_ns || simt::load(&boxes_.control->stop) != 0) {
          boxes_.control->give_up();
          return false;
        }
        ++log_ns;
      }
      simt::pause_on(mailbox, word, reason);
    }
    return true;
  }

  Mailboxes boxes_;
  std::uint64_t requester_ = unnamed_requester;
  // Each is a set of mailboxes.
  std::uint32_t allocations_ = 0;
  std::uint32_t next_free_ = 1;
  std::uint32_t posted_ = 0;
  std::uint32_t vacant_ = 0;  ///< Empty at first: an earlier kernel's free may still be there.
};

static_assert(Handle<Client> && HasFutures<Client> && HasRequesters<Client>);

}  // namespace gpumalloc::service
