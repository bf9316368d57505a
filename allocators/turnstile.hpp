#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "allocators/arena.hpp"
#include "allocators/turnstile/geometry.hpp"
#include "allocators/turnstile/handle.hpp"

namespace gpumalloc {

/// A general-purpose allocator for kernels; docs/turnstile.md explains it.
///
///     simt::GpuMemory memory;
///     Turnstile heap(memory, {.bytes = 1 << 30});
///     kernel<<<blocks, threads>>>(heap.handle());
class Turnstile {
 public:
  static constexpr AllocatorInfo info{
      .name = "turnstile",
      .description = "this project's general-purpose allocator: tickets into spans of one size",
      .origin = origin::original,
      .runs_on_cpu = true,
  };

  using Handle = turnstile::Handle;

  Turnstile(simt::Memory& memory, const HeapConfig& config)
      : Turnstile(memory, config.bytes,
                  turnstile::Geometry::for_heap(checked_heap_bytes(info, config))) {}

  Turnstile(simt::Memory& memory, std::size_t bytes, const turnstile::Geometry& geometry)
      : arena_(memory, bytes), layout_(lay_out(bytes, geometry)) {}

  [[nodiscard]] Handle handle() const { return Handle(layout_); }
  [[nodiscard]] const turnstile::Layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t metadata_bytes() const { return arena_.taken(); }

  [[nodiscard]] std::span<std::byte> blocks() const {
    return {layout_.base, std::size_t{layout_.spans} * layout_.span_bytes};
  }

  /// The classes, then the lengths at which a run takes one page or one span more.
  [[nodiscard]] std::vector<std::size_t> class_edges() const {
    auto edges = turnstile::Classes::edges(class_count(layout_));
    const std::size_t page = layout_.span_bytes / turnstile::span_pages;
    for (const std::size_t pages : {5, 16, 31, 32, 33, 64, 1024}) edges.push_back(pages * page);
    return edges;
  }

 private:
  static unsigned class_count(const turnstile::Layout& layout) {
    return turnstile::Classes::of(layout.largest_block) + 1;
  }

  turnstile::Layout lay_out(std::size_t bytes, const turnstile::Geometry& geometry) {
    turnstile::Layout heap{};
    heap.span_shift = static_cast<std::uint32_t>(std::countr_zero(geometry.span_bytes));
    heap.span_bytes = geometry.span_bytes;
    heap.span_granules = geometry.span_bytes / granule_bytes;
    heap.largest_block = geometry.span_bytes / turnstile::fewest_blocks;
    heap.bitmap_words = heap.span_granules / 32;
    heap.shard_shift = static_cast<std::uint32_t>(std::countr_zero(geometry.shards));
    heap.shard_mask = geometry.shards - 1;
    heap.shard_counters = simt::round_up(class_count(heap), 16);
    heap.ring_shift = static_cast<std::uint32_t>(std::countr_zero(geometry.ring_entries));
    heap.ring_mask = geometry.ring_entries - 1;

    // The tables are sized as if they took no room themselves.
    const std::size_t most_spans = bytes / geometry.span_bytes;
    if (most_spans > turnstile::most_spans) throw std::invalid_argument("the heap is too large");
    constexpr std::uint32_t batch_words = turnstile::SpanSet::batch_words;
    const auto batches = simt::divide_up(static_cast<std::uint32_t>(most_spans), 32 * batch_words);
    const std::size_t classes = class_count(heap);
    constexpr std::uint32_t hint_words = turnstile::SpanSet::hint_words;
    heap.set_words = hint_words + simt::round_up(batches * batch_words, hint_words);
    const auto take_sets = [&](std::size_t count) {
      return arena_.take<std::uint32_t>(count * heap.set_words) + hint_words;
    };
    heap.pool = {take_sets(1), batches, simt::low_bits(batches)};
    heap.opened = {take_sets(1), batches, heap.pool.all_groups};
    heap.offers = take_sets(classes);
    const std::size_t counters = std::size_t{geometry.shards} * heap.shard_counters;
    heap.counters = arena_.take<std::uint64_t>(counters);
    heap.rings = arena_.take<std::uint32_t>(counters * geometry.ring_entries);
    heap.headers = arena_.take<turnstile::SpanHeader>(most_spans);
    heap.run_pages = arena_.take<std::uint32_t>(1);
    heap.run_lengths = arena_.take<std::uint32_t>(most_spans * turnstile::span_pages);
    heap.bitmaps = arena_.take<std::uint32_t>(most_spans * heap.bitmap_words);
    heap.base = arena_.rest().data();
    heap.spans = static_cast<std::uint32_t>(arena_.rest().size() / geometry.span_bytes);
    if (heap.spans <= 32 * heap.shard_mask) throw std::invalid_argument("a shard has no spans");
    heap.last_pool_word = (heap.spans - 1) / 32;

    std::vector<std::uint32_t> pool(heap.last_pool_word + 1, ~0U);
    pool.back() = simt::low_bits((heap.spans - 1) % 32 + 1);
    arena_.memory().upload(heap.pool.words, pool.data(), pool.size() * sizeof(std::uint32_t));
    arena_.memory().write(heap.pool.hint(), heap.pool.all_groups);
    return heap;
  }

  Arena arena_;
  turnstile::Layout layout_;
};

}  // namespace gpumalloc
