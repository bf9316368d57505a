#pragma once

#include <cstdint>

#include "allocators/turnstile/claim.hpp"
#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/runs.hpp"
#include "allocators/turnstile/shard.hpp"
#include "allocators/turnstile/spans.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

// Freeing a block.
namespace gpumalloc::turnstile {

/// Frees the block at `offset` from the first span.
SIMT_FN void release(const Layout& heap, std::uint64_t offset) {
  const auto span = static_cast<std::uint32_t>(offset >> heap.span_shift);
  SpanState before{};
  std::uint32_t blocks = 0;
  std::uint32_t position = 0;
  unsigned together = 0;
  simt::with_matching_lanes(heap.state(span), [&](auto warp, auto group) {
    // Release: every lane's writes come before the atomics that any lane makes for it.
    warp.sync();
    simt::fence<simt::release>();

    // The count goes first, because its reply gives the block size. If the span gets another label
    // before the bit is clear, whoever wants that bit retries.
    blocks = group.leads() ? group.size() : 0;
    before.word =
        warp.shuffle(group.leads() ? simt::fetch_sub(heap.state(span), blocks) : 0, group.leader());
    together = group.size();
    position = heap.position_at(offset, simt::max(before.granules(), 1U));
    const bool in_row = in_sequence(warp, group, position);
    if (before.granules() != 0 && (!in_row || group.leads() || position % 32 == 0)) {
      simt::clear_bits(heap.bitmap(span, position),
                       bits_from(position, in_row ? group.size() - group.rank() : 1));
    }
  });
  if (before.granules() == 0) {
    free_run(heap, offset);
    return;
  }
  const Sample sample = Sample::at(heap, span, position, before.granules(), together);
  const bool changes_sets = before.count() == blocks || !before.has_room(heap.span_granules);
  if (!sample.has_block && (blocks == 0 || !changes_sets)) return;
  const SizeClass size_class = heap.size_class(before.granules());
  report(heap, span, size_class, before.count(), before.count() - blocks);
  const bool emptied = before.count() == blocks;
  if (!sample.has_block && !emptied) return;
  // A load first, since atomics on this one word would queue. It shares the cursor's trip.
  const std::uint32_t passed = emptied ? heap.idle_turns().passed() : 0;
  Shard(heap, size_class, before.shard()).count_freed({before.number(), position}, sample, emptied);
  if (heap.last_span() - span < passed) heap.idle_turns().go_back_to(span);
}

}  // namespace gpumalloc::turnstile
