#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/size_classes.hpp"
#include "allocators/turnstile/span_set.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::turnstile {

/// Eight to a doubling, so that rounding up wastes at most a ninth of a block.
using Classes = SizeClasses<3>;

/// The largest class has this many blocks to a span. Larger requests get a run of pages.
inline constexpr std::uint32_t fewest_blocks = 8;
inline constexpr std::uint32_t span_pages = 32;
/// A ring entry has 20 bits for a span, and two values are not spans.
inline constexpr std::uint32_t most_spans = (1U << 20) - 2;

/// A sector of the cache to itself, so that atomics on one span do not queue behind another's.
struct alignas(32) SpanHeader {
  std::uint64_t state;  ///< A SpanState.
  std::uint32_t pages;  ///< Those in use, where runs share the span; otherwise zero.
};

struct SizeClass {
  unsigned index;
  std::uint32_t granules;
  std::uint32_t capacity;  ///< Blocks to a span.
};

/// Where everything is. What is said of the sets holds whenever no operation is under way; each one
/// that is may hide the span that it works on.
///
/// It never changes, so a kernel reads it straight from its arguments. Values
/// that follow from others are stored too: an argument costs no instruction and no register.
struct Layout {
  std::byte* base;
  SpanHeader* headers;
  std::uint32_t* bitmaps;  ///< A bit for each block in use. No class needs them set up.
  /// By shard, then by class, so that one warp's atomics for mixed sizes share a few sectors.
  std::uint64_t* counters;
  std::uint32_t* rings;        ///< In the same order.
  std::uint32_t* offers;       ///< A set for each class.
  std::uint32_t* run_lengths;  ///< In pages, by a run's first page.
  std::uint32_t* run_pages;    ///< How many pages runs hold or are looking for.
  SpanSet pool;                ///< Empty spans. Whoever takes a span's bit owns the span.
  SpanSet opened;              ///< Includes every span that has been opened and not revoked.

  std::uint32_t spans;
  std::uint32_t span_shift;
  std::uint32_t span_bytes;
  std::uint32_t span_granules;
  std::uint32_t largest_block;
  std::uint32_t bitmap_words;  ///< For each span.
  std::uint32_t shard_shift;   ///< log2 of the shards in a class.
  std::uint32_t shard_mask;
  std::uint32_t shard_counters;  ///< One for each class, rounded up to whole cache lines.
  std::uint32_t ring_shift;      ///< log2 of the entries in a ring.
  std::uint32_t ring_mask;
  std::uint32_t set_words;  ///< From one set to the next, which takes in its hint.
  std::uint32_t last_pool_word;

  [[nodiscard]] SIMT_FN SizeClass size_class(unsigned index) const {
    const auto granules = Classes::granules<std::uint32_t>(index);
    return {index, granules, simt::divide_small(span_granules, granules)};
  }

  [[nodiscard]] SIMT_FN SizeClass class_for(std::uint32_t size) const {
    const std::uint32_t granules = Classes::granules_for(size);
    return {Classes::of(size), granules, simt::divide_small(span_granules, granules)};
  }

  [[nodiscard]] SIMT_FN std::uint64_t* state(std::uint32_t span) const {
    return &headers[span].state;
  }

  /// What lanes match on, to be served as one: the same for one class of one heap.
  [[nodiscard]] SIMT_FN const void* class_key(unsigned size_class) const {
    return base + size_class;
  }

  /// The number of the bitmap word that has a block's bit.
  [[nodiscard]] SIMT_FN std::uint32_t word_of(std::uint32_t span, std::uint32_t position) const {
    return span * bitmap_words + position / 32;
  }

  [[nodiscard]] SIMT_FN void* address(std::uint32_t span, std::uint32_t position,
                                      const SizeClass& size_class) const {
    const std::uint32_t offset = position * size_class.granules * std::uint32_t{granule_bytes};
    return base + (std::uint64_t{span} * span_bytes + offset);
  }

  [[nodiscard]] SIMT_FN std::uint64_t* counter(unsigned size_class, std::uint32_t shard) const {
    return counters + (shard * shard_counters + size_class);
  }

  [[nodiscard]] SIMT_FN std::uint32_t* ring_entry(unsigned size_class, std::uint32_t shard,
                                                  std::uint32_t number) const {
    return rings + ((shard * shard_counters + size_class) << ring_shift | (number & ring_mask));
  }

  /// Includes every reusable span of the class.
  [[nodiscard]] SIMT_FN SpanSet offered(unsigned size_class) const {
    const std::uint32_t first_word = size_class * set_words;
    return {offers + first_word, pool.batches, pool.all_groups};
  }
};

SIMT_FN unsigned class_of(std::uint32_t granules) {
  return Classes::of(granules * std::uint32_t{granule_bytes});
}

}  // namespace gpumalloc::turnstile
