#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/spans.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::turnstile {

/// Requests too large for a class get consecutive pages, which may cross spans. A run takes whole
/// spans from the pool, and shares the spans at its ends with other runs through their page masks.
/// A mask that falls to zero returns its span to the pool, and cannot be raised from zero by
/// anybody who has not taken the span from there.
class Runs {
 public:
  SIMT_FN explicit Runs(const Layout& heap) : heap_(heap) {}

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size > std::uint64_t{heap_.spans} * heap_.span_bytes) return nullptr;
    const auto length = static_cast<std::uint32_t>(((size - 1) >> page_shift()) + 1);
    const std::uint32_t in_use = simt::fetch_add(heap_.run_pages, length);
    const std::uint32_t first = place(length, in_use);
    if (first == none) {
      simt::fetch_sub(heap_.run_pages, length);
      return nullptr;
    }
    // For the writes of the pages' old owners.
    simt::fence<simt::acquire>();
    simt::store(heap_.run_lengths + first, length);
    // Every free lowers its span's count, and learns from the reply whether it has a run.
    simt::fetch_add(heap_.state(first / span_pages), 1);
    // With the acquire in `free`: the length reaches a thread that is handed the pointer unfenced.
    simt::fence<simt::release>();
    return heap_.base + (std::uint64_t{first} << page_shift());
  }

  /// Follows the caller's release fence.
  SIMT_FN void free(std::uint64_t offset) const {
    const auto first = static_cast<std::uint32_t>(offset >> page_shift());
    simt::fence<simt::acquire>();
    const std::uint32_t length = simt::load(heap_.run_lengths + first);
    // A span's next claimants acquire through its state, so the caller's release must reach each.
    SIMT_ROLLED
    for (std::uint32_t span = first / span_pages + 1; span * span_pages < first + length; ++span) {
      simt::fetch_add(heap_.state(span), 0);
    }
    // Those additions, and the read of the length, come before the pages' next owner.
    simt::fence<simt::release>();
    give_back(first, first + length);
    simt::fetch_sub(heap_.run_pages, length);
  }

 private:
  static constexpr std::uint32_t none = ~0U;

  /// What one atomic can cover: some pages of a span, or some spans of a word of the pool.
  struct Piece {
    std::uint32_t span;
    std::uint32_t mask;
    std::uint32_t pages;

    SIMT_FN Piece(std::uint32_t page, std::uint32_t end) : span(page / span_pages) {
      if (page % span_pages == 0 && end - page >= span_pages) {
        const std::uint32_t spans = simt::min((end - page) / span_pages, 32 - span % 32);
        mask = simt::low_bits(spans) << span % 32;
        pages = spans * span_pages;
      } else {
        pages = simt::min(end - page, span_pages - page % span_pages);
        mask = simt::low_bits(pages) << page % span_pages;
      }
    }

    [[nodiscard]] SIMT_FN bool is_whole_spans() const { return pages >= span_pages; }
  };

  [[nodiscard]] SIMT_FN std::uint32_t page_shift() const { return heap_.span_shift - 5; }
  [[nodiscard]] SIMT_FN std::uint32_t pages() const { return heap_.spans * span_pages; }
  [[nodiscard]] SIMT_FN std::uint32_t* pool_word(std::uint32_t span) const {
    return heap_.pool.words + span / 32;
  }

  [[nodiscard]] SIMT_FN bool take_spans(Piece piece) const {
    const std::uint32_t got = simt::fetch_and(pool_word(piece.span), ~piece.mask) & piece.mask;
    if (got != piece.mask) heap_.pool.insert(piece.span / 32, got);
    return got == piece.mask;
  }

  [[nodiscard]] SIMT_FN bool take_pages(Piece piece) const {
    std::uint32_t* used = &heap_.headers[piece.span].pages;
    // A neighbour may have taken the span and be about to write its mask: that is worth a moment.
    SIMT_ROLLED
    for (unsigned patience = 8; patience > 0;) {
      const std::uint32_t seen = simt::load(used);
      if ((seen & piece.mask) != 0) return false;
      if (seen != 0) {
        if (simt::compare_and_swap(used, seen, seen | piece.mask) == seen) return true;
      } else if (heap_.pool.take(piece.span)) {
        // Release: passes what came with the span on to the runs that will share it.
        simt::store<simt::release>(used, piece.mask);
        return true;
      } else {
        --patience;
      }
    }
    return false;
  }

  /// All of the pages or none.
  [[nodiscard]] SIMT_FN bool claim(std::uint32_t first, std::uint32_t length) const {
    for (std::uint32_t page = first; page < first + length;) {
      const Piece piece(page, first + length);
      if (!(piece.is_whole_spans() ? take_spans(piece) : take_pages(piece))) {
        give_back(first, page);
        return false;
      }
      page += piece.pages;
    }
    return true;
  }

  SIMT_FN void give_back(std::uint32_t first, std::uint32_t end) const {
    for (std::uint32_t page = first; page < end;) {
      const Piece piece(page, end);
      if (piece.is_whole_spans()) {
        heap_.pool.insert(piece.span / 32, piece.mask);
      } else if (simt::fetch_and(&heap_.headers[piece.span].pages, ~piece.mask) == piece.mask) {
        // Acquires from the runs that shared the span, and releases that to its next owner.
        simt::fence<simt::acq_rel>();
        heap_.pool.insert(piece.span);
      }
      page += piece.pages;
    }
  }

  /// Bit i of the result is set where `length` set bits start at bit i.
  SIMT_FN static std::uint32_t stretches(std::uint32_t bits, std::uint32_t length) {
    SIMT_ROLLED
    for (std::uint32_t covered = 1; covered < length;) {
      const std::uint32_t step = simt::min(covered, length - covered);
      bits &= bits >> step;
      covered += step;
    }
    return bits;
  }

  /// The first free stretch that starts in a span from `span` up to `last`.
  [[nodiscard]] SIMT_FN std::uint32_t find(std::uint32_t span, std::uint32_t last,
                                           std::uint32_t length) const {
    // `behind` counts the free pages that end where `span` begins.
    for (std::uint32_t behind = 0; span < heap_.spans && (span <= last || behind != 0);) {
      const std::uint32_t pooled = simt::load(pool_word(span)) >> span % 32;
      const std::uint32_t used = simt::load(&heap_.headers[span].pages);
      const std::uint32_t start = span * span_pages - behind;
      if ((pooled & 1) != 0) {
        const std::uint32_t spans = pooled == ~0U ? 32 : simt::lowest_bit(~pooled);
        behind += spans * span_pages;
        if (behind >= length) return start;
        span += spans;
        continue;
      }
      const std::uint32_t blocked = used != 0 ? used : ~0U;
      if (behind + simt::lowest_bit(blocked) >= length) return start;
      const std::uint32_t inside = length < span_pages ? stretches(~blocked, length) : 0;
      if (inside != 0) return span * span_pages + simt::lowest_bit(inside);
      behind = span_pages - 1 - simt::highest_bit(blocked);
      ++span;
    }
    return none;
  }

  /// Tries just behind the pages in use, so that runs made together queue up without a search. Then
  /// first fit from a random place among the other runs: searchers that all started at the bottom
  /// would fight over one gap, and ones that started anywhere would leave no span whole.
  [[nodiscard]] SIMT_FN std::uint32_t place(std::uint32_t length, std::uint32_t in_use) const {
    const std::uint32_t seed = simt::scramble(in_use ^ simt::sm_id() << 24);
    const std::uint32_t origin = simt::multiply_high(seed, simt::min(in_use, pages())) / span_pages;
    std::uint32_t first = in_use <= pages() - length ? in_use : none;
    // From the origin up, then below it, then everywhere with the open spans revoked.
    for (std::uint32_t pass = 0, span = origin;;) {
      if (first != none && claim(first, length)) return first;
      first = find(span, pass == 1 ? origin : heap_.spans, length);
      span = first != none ? first / span_pages : 0;
      if (first != none) continue;
      if (++pass == 3) return none;
      if (pass == 2) revoke_all(heap_, seed);
    }
  }

  const Layout& heap_;
};

}  // namespace gpumalloc::turnstile
