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
    const Release done =
        simt::with_active_lanes([&](auto warp) { return release(warp, span, offset); });
    if (done.is_run) Runs(heap_).free(offset);
    if (done.blocks != 0) follow_up(heap_, span, done.before, {done.before.word - done.blocks});
  }

 private:
  struct Release {
    SpanState before;
    std::uint32_t blocks;  ///< By which this lane lowered the count of a span with a class.
    bool is_run;
  };

  template <class Lanes>
  [[nodiscard]] SIMT_FN Release release(Lanes warp, std::uint32_t span,
                                        std::uint64_t offset) const {
    const Lanes group = warp.matching(span);
    // Release: every lane's writes come before the atomics that any lane makes for it.
    warp.sync();
    simt::fence<simt::release>();

    // The count goes first, because its reply gives the block size. If the span is reopened before
    // the bit is clear, whoever wants that bit retries.
    const SpanState before{group.leads() ? simt::fetch_sub(heap_.state(span), group.size()) : 0};
    const std::uint32_t granules = warp.shuffle(before.granules(), group.leader());
    const std::uint32_t in_span = static_cast<std::uint32_t>(offset) & (heap_.span_bytes - 1);
    const std::uint32_t position =
        simt::divide_small(in_span / std::uint32_t{granule_bytes}, simt::max(granules, 1U));
    const bool together = in_sequence(warp, group, position);
    if (granules != 0 && (!together || group.leads() || position % 32 == 0)) {
      simt::clear_bits(heap_.bitmaps + heap_.word_of(span, position),
                       bits_from(position, together ? group.size() - group.rank() : 1));
    }
    return {before, before.granules() != 0 ? group.size() : 0, granules == 0};
  }

  /// The fast path: one atomic for a ticket, and two at once for the block.
  [[nodiscard]] SIMT_FN void* malloc_block(std::uint32_t size) const {
    const SizeClass size_class = heap_.class_for(size);
    const Shard shard(heap_, size_class);
    Ticket ticket = simt::with_active_lanes([&](auto warp) { return shard.draw(warp); });
    if (ticket.span == not_known) {
      if (ticket.position == 0) {
        ticket.span = Opener(heap_, size_class, shard, ticket.number).open_quickly();
      }
      // Lanes must not wait here for an opener in their own warp that has yet to finish elsewhere.
      const bool held_up = ticket.position == 0 && ticket.span == not_known;
      if (simt::Lanes::active().ballot(held_up) == 0 && ticket.span == not_known) {
        ticket.span = shard.await(ticket.number);
      }
    }
    std::uint32_t found = trouble::not_claimed;
    if (ticket.span < no_span) {
      found = simt::with_active_lanes(
          [&](auto warp) { return claim(warp, heap_, size_class, ticket); });
    }
    if (found == 0) return heap_.address(ticket.span, ticket.position, size_class);
    return persist(size_class.index, ticket, found);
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
    // More than a reopened span has survivors. Only frees that have stalled with their bits set can
    // make a thread lose this often.
    unsigned patience = 4096 + heap_.span_granules / 4;
    for (bool may_reuse = true;; found = trouble::not_claimed) {
      if (ticket.span == not_known && ticket.position == 0) {
        ticket.span = Opener(heap_, size_class(), shard(), ticket.number).open_carefully(may_reuse);
      }
      if (ticket.span == not_known) ticket.span = shard().await(ticket.number);

      bool skips = true;
      bool searches = ticket.span == no_span;
      if (ticket.span < no_span) {
        if (found == trouble::not_claimed) {
          found = claim(simt::Lanes::active(), heap_, size_class(), ticket);
        }
        if (found == 0 || settle(heap_, ticket, found)) {
          return heap_.address(ticket.span, ticket.position, size_class());
        }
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
      ticket = shard().draw(simt::Lanes::active());
    }
  }

  Layout heap_;
};

}  // namespace gpumalloc::turnstile
