#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/turnstile/claim.hpp"
#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/opening.hpp"
#include "allocators/turnstile/reuse.hpp"
#include "allocators/turnstile/runs.hpp"
#include "allocators/turnstile/shard.hpp"

namespace gpumalloc::turnstile {

class Handle {
 public:
  explicit Handle(const Layout& heap) : heap_(heap) {}

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size - 1 < heap_.largest_block) return malloc_block(static_cast<std::uint32_t>(size));
    return size != 0 ? Runs(heap_).malloc(size) : nullptr;
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    const auto offset = static_cast<std::uint64_t>(static_cast<std::byte*>(block) - heap_.base);
    const auto span = static_cast<std::uint32_t>(offset >> heap_.span_shift);
    const Release done = simt::with_matching_lanes(heap_.state(span), [&](auto warp, auto group) {
      return release(warp, group, span, offset);
    });
    if (done.before.granules() == 0) {
      Runs(heap_).free(offset);
    } else if (done.blocks != 0) {
      follow_up(heap_, span, done.before, {done.before.word - done.blocks});
    }
  }

  [[nodiscard]] SIMT_FN std::int64_t live_bytes() const {
    const bool counts_runs = simt::thread_index() == 0;
    std::int64_t bytes =
        counts_runs ? std::int64_t{*heap_.run_pages} * (heap_.span_bytes / span_pages) : 0;
    for (std::uint64_t span = simt::thread_index(); span < heap_.spans;
         span += simt::thread_count()) {
      const SpanState state{heap_.headers[span].state};
      bytes += std::int64_t{state.count()} * state.granules() * std::int64_t{granule_bytes};
    }
    return bytes;
  }

 private:
  struct Release {
    SpanState before;      ///< Where `blocks` is zero, only its block size holds.
    std::uint32_t blocks;  ///< By which this lane lowered the count.
  };

  struct Attempt {
    Ticket ticket;
    std::uint32_t found;
  };

  /// `group` frees blocks of one span.
  template <class Lanes>
  [[nodiscard]] SIMT_FN Release release(Lanes warp, Lanes group, std::uint32_t span,
                                        std::uint64_t offset) const {
    // Release: every lane's writes come before the atomics that any lane makes for it.
    warp.sync();
    simt::fence<simt::release>();

    // The count goes first, because its reply gives the block size. If the span is reopened before
    // the bit is clear, whoever wants that bit retries.
    const SpanState reply{group.leads() ? simt::fetch_sub(heap_.state(span), group.size()) : 0};
    const SpanState before{std::uint64_t{warp.shuffle(reply.high(), group.leader())} << 32 |
                           reply.low()};
    const std::uint32_t granules = before.granules();
    const std::uint32_t in_span = static_cast<std::uint32_t>(offset) & (heap_.span_bytes - 1);
    const std::uint32_t position =
        simt::divide_small(in_span / std::uint32_t{granule_bytes}, simt::max(granules, 1U));
    const bool together = in_sequence(warp, group, position);
    if (granules != 0 && (!together || group.leads() || position % 32 == 0)) {
      simt::clear_bits(heap_.bitmaps + heap_.word_of(span, position),
                       bits_from(position, together ? group.size() - group.rank() : 1));
    }
    return {before, group.leads() ? group.size() : 0};
  }

  [[nodiscard]] SIMT_FN void* malloc_block(std::uint32_t size) const {
    const SizeClass size_class = heap_.class_for(size);
    auto [ticket, found] = simt::with_matching_lanes(
        heap_.class_key(size_class.index),
        [&](auto warp, auto group) { return attempt(warp, group, size_class); });
    if (found == 0) return heap_.address(ticket.span, ticket.position, size_class);
    if (ticket.position == 0) {
      const Shard shard(heap_, size_class);
      ticket.span = Opener(heap_, size_class, shard, ticket.number).open_quickly();
      // What they are already, so that the opener can have their registers.
      ticket.position = simt::opaque(0);
      found = trouble::not_claimed;
    }
    return persist(size_class.index, ticket, found);
  }

  /// The fast path: one atomic for the tickets of a `group` with one class, and two at once for its
  /// blocks. A warp that has a span to open leaves it at once, since others wait for that.
  template <class Lanes>
  [[nodiscard]] SIMT_FN Attempt attempt(Lanes warp, Lanes group,
                                        const SizeClass& size_class) const {
    const Shard shard(heap_, size_class);
    Ticket ticket = shard.draw(warp, group);
    if (warp.ballot(ticket.span == not_known) != 0) {
      if (warp.ballot(ticket.position == 0) != 0) return {ticket, trouble::not_claimed};
      ticket.span = warp.shuffle(shard.await(warp, ticket), group.leader());
      if (warp.ballot(ticket.span >= no_span) != 0) return {ticket, trouble::not_claimed};
    }
    // With no first ticket among them, a group's tickets are of one span.
    return {ticket, claim(warp, group, /*together=*/true, heap_, size_class, ticket)};
  }

  /// Carries a ticket on from wherever the fast path left it, and draws more if need be. A retry
  /// means that another thread got ahead or fell behind; none is waited for without limit.
  // One flat loop, whose shape decides whether malloc spills registers.
  // NOLINTNEXTLINE(readability-function-cognitive-complexity)
  [[nodiscard]] SIMT_FN void* persist(unsigned class_index, Ticket ticket,
                                      std::uint32_t found) const {
    // Worked out anew at each use, which keeps this loop within the fast path's registers.
    const auto size_class = [&] { return heap_.size_class(simt::opaque(class_index)); };
    const auto shard = [&] { return Shard(heap_, size_class()); };
    // More than a reopened span has survivors. Only frees or claims that have stalled with their
    // bits set can make a thread lose this often.
    unsigned patience = 4096 + heap_.span_granules / 4;
    for (bool may_reuse = true;; found = trouble::not_claimed) {
      if (ticket.span == not_known && ticket.position == 0) {
        ticket.span = Opener(heap_, size_class(), shard(), ticket.number).open_carefully(may_reuse);
      }
      if (ticket.span == not_known) ticket.span = shard().await(simt::Lanes::active(), ticket);

      bool skips = true;
      bool searches = ticket.span == no_span;
      if (ticket.span < no_span) {
        if (found == trouble::not_claimed) found = claim(heap_, size_class(), ticket);
        if (found == 0) return heap_.address(ticket.span, ticket.position, size_class());
        retract(heap_, ticket, found);
        // A span that still waits for its tickets has only lost this block, to a late free or a
        // survivor.
        skips = (found & trouble::wrong_size) != 0 ||
                !SpanState{simt::load(heap_.state(ticket.span))}.open();
        patience -= (found & trouble::wrong_size) == 0 ? 1 : 0;
        // Survivors in a reopened span may stand in a long row.
        searches = !skips && patience % 4 == 0;
      }
      if (searches) {
        const Leftovers rest =
            find_leftovers(heap_, class_index, ticket.number << 16 ^ ticket.position);
        if (rest.block != nullptr || rest.heap_is_full) return rest.block;
        may_reuse = false;
      }
      if (skips) shard().skip(ticket.number);
      if (patience == 0) return nullptr;
      const auto warp = simt::Lanes::active();
      ticket = shard().draw(warp, warp.matching(heap_.class_key(class_index)));
    }
  }

  Layout heap_;
};

}  // namespace gpumalloc::turnstile
