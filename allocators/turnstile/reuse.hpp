#pragma once

#include <cstdint>

#include "allocators/turnstile/layout.hpp"
#include "allocators/turnstile/spans.hpp"
#include "simt/atomic.hpp"
#include "simt/warp.hpp"

// Finding freed blocks whose neighbours still live.
namespace gpumalloc::turnstile {

/// How many blocks an offered span has free. An offer that no longer holds is withdrawn.
SIMT_FN std::uint32_t room_in(const Layout& heap, const SizeClass& size_class, std::uint32_t span) {
  const auto holds = [&](SpanState state) {
    return state.granules() == size_class.granules && state.reusable(heap.span_granules);
  };
  SpanState state{simt::load(heap.state(span))};
  if (!holds(state)) state = withdraw(heap, heap.offered(size_class.index), span, holds);
  return holds(state) ? size_class.capacity - state.count() : 0;
}

/// Raises a span's count by up to `wanted`, as far as it has room. Returns by how much.
SIMT_FN std::uint32_t reserve(const Layout& heap, const SizeClass& size_class, std::uint32_t span,
                              std::uint32_t wanted) {
  const std::uint32_t asked = simt::min(wanted, room_in(heap, size_class, span));
  if (asked == 0) return 0;
  const SpanState before{simt::fetch_add(heap.state(span), asked)};
  const bool has_room =
      before.granules() == size_class.granules && before.count() < size_class.capacity;
  const std::uint32_t granted =
      has_room ? simt::min(asked, size_class.capacity - before.count()) : 0;
  if (granted < asked) lower_count(heap, span, asked - granted);
  return granted;
}

/// For a thread that has raised the span's count. A ticket holder may have taken the last bit, or
/// a free may not have cleared it yet, so the search is bounded. Returns a position, or `capacity`
/// for none.
SIMT_FN std::uint32_t win_any_block(const Layout& heap, std::uint32_t span, std::uint32_t capacity,
                                    std::uint32_t seed) {
  const std::uint32_t words = simt::divide_up(capacity, 32);
  std::uint32_t* bitmap = heap.bitmaps + heap.word_of(span, 0);
  std::uint32_t word = simt::multiply_high(seed, words);
  SIMT_ROLLED
  for (std::uint32_t left = 2 * words; left > 0; --left, word = word + 1 >= words ? 0 : word + 1) {
    // Several loads at once, so that a full stretch costs one trip. `word` moves on to the first
    // with room, or else to the last.
    constexpr std::uint32_t at_a_glance = 4;
    const std::uint32_t first = word;
    std::uint32_t vacant = 0;
    word += at_a_glance - 1;
    for (std::uint32_t ahead = at_a_glance; ahead-- > 0;) {
      const std::uint32_t taken = first + ahead < words ? simt::load(bitmap + first + ahead) : ~0U;
      if (taken == ~0U) continue;
      word = first + ahead;
      vacant = ~taken;
    }
    vacant &= simt::low_bits(capacity - word * 32);

    // Lanes that search the same span started at different words, and share what they have found.
    const auto warp = simt::Lanes::active();
    std::uint32_t finders = warp.matching(heap.state(span)).mask();
    finders &= warp.ballot(vacant != 0);
    const unsigned finder = finders != 0 ? simt::pop_bit(finders, simt::lane()) : simt::lane();
    word = warp.shuffle(word, finder);
    vacant = warp.shuffle(vacant, finder);
    while (vacant != 0) {
      const unsigned bit = simt::pop_bit(vacant, simt::lane());
      const std::uint32_t before = simt::fetch_or(bitmap + word, 1U << bit);
      if ((before >> bit & 1) == 0) return word * 32 + bit;
      vacant &= ~before;
    }
  }
  return capacity;
}

/// A block from a partly free span, or null if the class has none to be had.
SIMT_FN void* reuse_block(const Layout& heap, unsigned class_index, std::uint32_t seed,
                          Search search) {
  SIMT_ROLLED
  for (unsigned patience = 64; patience > 0; seed = simt::scramble(seed + 1)) {
    const auto group = simt::Lanes::active().matching(
        heap.class_key(class_index * 4 + static_cast<unsigned>(search)));
    std::uint32_t span = 0;
    std::uint32_t granted = 0;
    if (group.leads()) {
      span = heap.offered(simt::opaque(class_index)).pick(simt::opaque(seed), search);
      if (span != SpanSet::none) {
        granted = reserve(heap, heap.size_class(simt::opaque(class_index)), span, group.size());
      }
      // For the writes of whoever had this memory in the span's earlier lives.
      simt::fence<simt::acquire>();
    }
    group.sync();
    span = group.from_leader(span);
    granted = group.from_leader(granted);
    if (span == SpanSet::none) break;
    if (group.rank() >= granted) continue;

    const SizeClass size_class = heap.size_class(simt::opaque(class_index));
    const std::uint32_t position = win_any_block(heap, span, size_class.capacity, seed);
    if (position < size_class.capacity) {
      // For the writes of the owner who cleared this bit.
      simt::fence<simt::acquire>();
      return heap.address(span, position, size_class);
    }
    lower_count(heap, span, 1);
    --patience;
  }
  return nullptr;
}

struct Leftovers {
  void* block;
  bool heap_is_full;  ///< For this class. If not, and there is no block, a span can be opened.
};

SIMT_FN Leftovers find_leftovers(const Layout& heap, unsigned class_index, std::uint32_t salt) {
  const std::uint32_t seed = simt::scramble(salt ^ simt::sm_id() << 24);
  SIMT_ROLLED
  for (Search search = Search::quick;; search = Search::thorough) {
    void* block = reuse_block(heap, class_index, seed, search);
    if (block != nullptr || heap.pool.pick(seed, search) != SpanSet::none) return {block, false};
    if (search == Search::thorough) return {nullptr, true};
    revoke_all(heap, seed);
  }
}

}  // namespace gpumalloc::turnstile
