#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/reuse.hpp"
#include "allocators/turnstile/runs.hpp"
#include "allocators/turnstile/tickets.hpp"

namespace gpumalloc::turnstile {

class Handle {
 public:
  explicit Handle(const Layout& heap) : heap_(heap) {}

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size - 1 >= heap_.largest_block) [[unlikely]] {
      return size != 0 ? Runs(heap_).malloc(size) : nullptr;
    }
    const unsigned size_class = Classes::of(static_cast<std::uint32_t>(size));
    const Attempt attempt = try_ticket(heap_, size_class);
    if (attempt.block != nullptr) [[likely]]
      return attempt.block;
    return recover(size_class, attempt);
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    const auto offset = static_cast<std::uint64_t>(static_cast<std::byte*>(block) - heap_.base);
    const auto span = static_cast<std::uint32_t>(offset >> heap_.span_shift);
    // A live block keeps its span's block size from changing.
    const SpanState state{simt::load(heap_.state(span))};
    const auto warp = simt::Lanes::active();
    // Release: every lane's writes come before the atomics that any lane makes for it.
    warp.sync();
    simt::fence<simt::release>();

    const std::uint32_t granules = state.granules();
    const std::uint32_t in_span = static_cast<std::uint32_t>(offset) & (heap_.span_bytes - 1);
    const std::uint32_t position =
        simt::divide_small(in_span / std::uint32_t{granule_bytes}, simt::max(granules, 1U));
    const std::uint32_t word = heap_.word_of(span, position);
    const auto party = warp.matching(word);
    // Lanes usually hold neighbouring blocks in order, and then one of them clears all the bits.
    const bool in_order = position - party.rank() == warp.shuffle(position, party.leader());
    const bool together = (warp.ballot(!in_order) & party.mask()) == 0;
    if (granules == 0) return Runs(heap_).free(offset);

    // No fence between the two. If the span is reopened before a bit is clear, its claimant
    // retries.
    if (party.leads() || !together) {
      const std::uint32_t bits = together ? ~0U >> (32 - party.size()) : 1;
      simt::fetch_and(heap_.bitmaps + word, ~(bits << position % 32));
    }
    if (party.leads()) lower_count(heap_, span, party.size());
  }

 private:
  /// A retry means that another thread got ahead or fell behind. None is waited for without limit.
  [[nodiscard]] SIMT_FN void* recover(unsigned size_class, Attempt attempt) const {
    while (attempt.block == nullptr) {
      if (attempt.span == no_span) {
        const Leftovers found = find_leftovers(heap_, simt::opaque(size_class), attempt.ticket);
        if (found.block != nullptr || found.heap_is_full) return found.block;
      } else if (attempt.span != dead_end) {
        // Somebody else has been at this span, and its remaining tickets are about to be skipped.
        revoke(heap_, attempt.span);
      }
      skip_span(heap_, simt::opaque(size_class), attempt.ticket);
      attempt = try_ticket(heap_, simt::opaque(size_class));
    }
    return attempt.block;
  }

  Layout heap_;
};

}  // namespace gpumalloc::turnstile
