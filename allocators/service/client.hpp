#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "allocators/service/mailboxes.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::service {

/// The application's handle to the service, whichever allocator stands behind it. No two threads
/// may be one requester at a time, and each must `get` its allocations before its kernel ends.
///
/// Lanes that make a call together leave it together. Those that were answered apart would
/// otherwise stay apart, and run the application's code in turns.
class Client {
 public:
  struct Future {
    std::uint32_t bit = 0;  ///< The mailbox it holds. Without one, its result is null.
    std::uint64_t* mailbox = nullptr;
  };

  /// May be dropped: the free takes place all the same.
  struct FreeFuture {
    const std::uint64_t* mailbox = nullptr;
  };

  explicit SIMT_FN Client(const Mailboxes& mailboxes)
      : boxes_(mailboxes), row_words_(mailboxes.requesters * mailboxes.spacing) {}

  SIMT_FN void set_requester(std::uint64_t number) {
    // Naming the same requester again must not forget what is outstanding.
    if (next_free_ != nullptr && allocations_ == boxes_.allocations + number * boxes_.spacing)
      return;
    knows_ = named;
    idle_ = number < boxes_.requesters ? simt::low_bits(boxes_.futures) : 0;
    allocations_ = boxes_.allocations + (idle_ != 0 ? number * boxes_.spacing : 0);
    spare_ = {idle_ & 1, allocations_};
    next_free_ = idle_ != 0 ? boxes_.frees + number * boxes_.spacing : nullptr;
    idle_ ^= spare_.bit;
  }

  /// Counts the calling block's SM as the application's, and tells the servers that it has begun.
  SIMT_FN void sign_in() const {
    boxes_.sm_usage.sign(Role::main);
    if (boxes_.control != nullptr && simt::block_in_row() == 0 && simt::thread_in_block() == 0) {
      simt::store(&boxes_.control->signed_in, 1);
    }
  }

  /// Past `Mailboxes::futures` outstanding, or from a requester with no mailbox, it gives null.
  SIMT_FN Future post(std::size_t size) {
    if (!knows(named)) set_requester(simt::thread_index());
    if (size == 0 || (spare_.bit == 0 && !find_spare())) return {};
    const Future future = spare_;
    spare_.bit = 0;
    simt::store(mailbox(future), Mailboxes::request(size));
    return future;
  }

  /// Whether `get` would return at once.
  [[nodiscard]] SIMT_FN static bool ready(Future future) {
    return future.bit == 0 || !Mailboxes::is_request(simt::load(mailbox(future)));
  }

  /// Once for each future.
  SIMT_FN void* get(Future future) {
    const auto together = simt::Lanes::active();
    std::uint64_t word = 0;
    const auto poll = [&] {
      word = simt::load(mailbox(future));
      // In flight with the reply, this saves the next free a trip to L2. If it came first, the
      // assembler might wait for it, to use its register again.
      const std::uint64_t pending = knows(next_is_vacant) ? 0 : simt::load(next_free_);
      if (pending == 0) knows_ |= next_is_vacant;
      return !Mailboxes::is_request(word);
    };
    if (future.bit != 0) {
      if (poll() || await(mailbox(future), word, "the manager's reply", poll)) {
        idle_ |= spare_.bit;
        spare_ = future;
      } else {
        // The mailbox stays held, lest a late reply be taken for another request's.
        word = 0;
      }
    }
    // The vote brings the lanes together again, and may spare the next free that step.
    if (together.ballot(future.bit != 0 && !knows(next_is_vacant)) == 0) knows_ |= none_will_wait;
    // The block's last owner's writes come before ours.
    simt::fence<simt::acquire>();
    return Mailboxes::block_in(word);
  }

  SIMT_FN void* malloc(std::size_t size) { return get(post(size)); }

  /// Past `Mailboxes::futures` outstanding, it first waits for the oldest. A thread with no
  /// mailbox waits until the allocator has the block back.
  SIMT_FN FreeFuture post_free(void* block) {
    if (!knows(named)) set_requester(simt::thread_index());
    const bool has_no_mailbox = block != nullptr && next_free_ == nullptr;
    std::uint64_t* mailbox = block != nullptr ? next_free_ : nullptr;
    const bool must_wait = mailbox != nullptr && !knows(next_is_vacant);
    if (must_wait || has_no_mailbox || !knows(none_will_wait)) {
      const auto together = simt::Lanes::active();
      if (has_no_mailbox) free_through_shared_mailbox(block);
      if (must_wait && !await_vacancy(mailbox)) mailbox = nullptr;
      together.sync();
    }
    knows_ &= ~none_will_wait;
    if (mailbox == nullptr) return {};
    // Release: our writes to the block come before the collector's free.
    simt::store<simt::release>(mailbox, reinterpret_cast<std::uintptr_t>(block));
    if (boxes_.futures > 1) next_free_ = after(mailbox);
    knows_ = named | has_freed;
    return {mailbox};
  }

  [[nodiscard]] SIMT_FN static bool ready(FreeFuture future) {
    return future.mailbox == nullptr || simt::load(future.mailbox) == 0;
  }

  /// Returns when the allocator has the block back.
  SIMT_FN void get(FreeFuture future) const {
    const auto together = simt::Lanes::active();
    if (future.mailbox != nullptr) await_vacancy(future.mailbox);
    together.sync();
  }

  SIMT_FN void free(void* block) { post_free(block); }

  /// Waits for all of the caller's frees.
  SIMT_FN void flush() {
    SIMT_ROLLED
    for (std::uint32_t future = 0; future < boxes_.futures; ++future) {
      get(FreeFuture{knows(has_freed) ? next_free_ : nullptr});
      if (knows(has_freed)) next_free_ = after(next_free_);
    }
    if (knows(has_freed)) knows_ = named | next_is_vacant;
  }

 private:
  // Bits of one word, since a register more would spill in `churn`.
  static constexpr std::uint32_t named = 1;
  /// Not known at first: an earlier kernel's free may still be there.
  static constexpr std::uint32_t next_is_vacant = 2;
  static constexpr std::uint32_t has_freed = 4;
  /// Of the lanes in the last `get`. Only a hint.
  static constexpr std::uint32_t none_will_wait = 8;

  [[nodiscard]] SIMT_FN bool knows(std::uint32_t fact) const { return (knows_ & fact) != 0; }

  SIMT_FN static std::uint64_t* mailbox(Future future) {
    return static_cast<std::uint64_t*>(
        simt::device_pointer(reinterpret_cast<std::uintptr_t>(future.mailbox)));
  }

  SIMT_FN bool find_spare() {
    if (idle_ == 0) return false;
    spare_ = {idle_ & (0 - idle_), allocations_ + simt::lowest_bit(idle_) * row_words_};
    idle_ ^= spare_.bit;
    return true;
  }

  /// The same requester's next mailbox for frees, in a ring.
  [[nodiscard]] SIMT_FN std::uint64_t* after(std::uint64_t* mailbox) const {
    const std::uint64_t other_rows = (boxes_.futures - 1) * row_words_;
    return mailbox < boxes_.frees + other_rows ? mailbox + row_words_ : mailbox - other_rows;
  }

  SIMT_FN void free_through_shared_mailbox(void* block) const {
    const std::uint32_t own =
        static_cast<std::uint32_t>(simt::thread_index()) % boxes_.shared_frees;
    std::uint64_t* mailbox = boxes_.frees + (boxes_.count() + own) * boxes_.spacing;
    const auto pointer = reinterpret_cast<std::uintptr_t>(block);
    // Release: our writes to the block come before the collector's free.
    simt::fence<simt::release>();
    std::uint64_t word = 0;
    const auto post = [&] {
      word = simt::compare_and_swap(mailbox, 0, pointer);
      return word == 0;
    };
    const auto served = [&] {
      word = simt::load(mailbox);
      return word != pointer;
    };
    if (!post() && !await(mailbox, word, "a shared mailbox", post)) return;
    if (!served()) await(mailbox, word, "the collector", served);
  }

  SIMT_FN bool await_vacancy(const std::uint64_t* mailbox) const {
    std::uint64_t word = 0;
    const auto poll = [&] {
      word = simt::load(mailbox);
      return word == 0;
    };
    return poll() || await(mailbox, word, "the collector", poll);
  }

  /// Calls `poll`, which loads the mailbox into `word`, until it returns true. Gives up, and fails
  /// the whole run of the service, if that has stopped or has outlasted its patience.
  template <class Poll>
  SIMT_FN bool await(const std::uint64_t* mailbox, const std::uint64_t& word, const char* reason,
                     Poll poll) const {
    // About a millisecond, so that a time fits one register.
    constexpr unsigned tick_shift = 20;
    const auto now = [] { return static_cast<std::uint32_t>(simt::now_ns() >> tick_shift); };
    // The stop is read ever more rarely, since all who wait for a slow allocator would queue there.
    for (std::uint32_t start = now(), next_look = 2;;) {
      simt::pause_on(mailbox, word, reason);
      if (poll()) return true;
      if (now() - start < next_look) continue;
      if (next_look - 1 > boxes_.patience_ns >> tick_shift) break;
      if (simt::load(&boxes_.control->stop) != 0) break;
      next_look *= 2;
    }
    boxes_.control->give_up();
    return false;
  }

  Mailboxes boxes_;
  std::uint64_t row_words_;  ///< From one of a requester's mailboxes to its next.
  std::uint64_t* allocations_ = nullptr;
  std::uint64_t* next_free_ = nullptr;
  /// The mailbox for the next allocation, at hand, since no work can hide the cost of finding one.
  Future spare_;
  std::uint32_t idle_ = 0;  ///< A bit for each of the others.
  std::uint32_t knows_ = 0;
};

static_assert(Handle<Client> && HasFutures<Client> && HasRequesters<Client>);

}  // namespace gpumalloc::service
