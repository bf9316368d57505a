#include <vector>

#include "tests/turnstile/subject.hpp"

namespace gpumalloc::test {
namespace {

using turnstile::span_pages;

template <class T>
std::vector<T> download(simt::Memory& memory, const T* source, std::size_t count) {
  std::vector<T> values(count);
  memory.download(values.data(), source, count * sizeof(T));
  return values;
}

/// What the metadata should say, worked out from the live blocks.
struct Expected {
  std::vector<std::uint32_t> counts;
  std::vector<std::uint32_t> granules;
  std::vector<std::uint32_t> pages;
  std::vector<std::uint32_t> bitmaps;
  std::uint32_t run_pages = 0;

  Expected(const turnstile::Layout& heap, const std::vector<bench::Block>& live)
      : counts(heap.spans),
        granules(heap.spans),
        pages(heap.spans),
        bitmaps(std::size_t{heap.spans} * heap.bitmap_words) {
    const std::size_t page_bytes = heap.span_bytes / span_pages;
    for (const bench::Block& block : live) {
      const auto offset = static_cast<std::size_t>(block.start - heap.base);
      const auto span = static_cast<std::uint32_t>(offset / heap.span_bytes);
      counts[span] += 1;
      if (block.size > heap.largest_block) {
        for (std::size_t at = offset; at < offset + block.size; at += page_bytes, ++run_pages) {
          pages[at / heap.span_bytes] |= 1U << at / page_bytes % span_pages;
        }
        continue;
      }
      const std::size_t bytes = turnstile::Classes::bytes(turnstile::Classes::of(block.size));
      const auto position = static_cast<std::uint32_t>(offset % heap.span_bytes / bytes);
      granules[span] = static_cast<std::uint32_t>(bytes / granule_bytes);
      bitmaps[heap.word_of(span, position)] |= 1U << position % 32;
    }
  }
};

}  // namespace

void Subject::audit() const {
  using conformance::require;
  const Expected expected(layout, probe.live());
  const std::size_t classes = turnstile::Classes::of(layout.largest_block) + 1;
  const auto headers = download(memory(), layout.headers, layout.spans);
  const auto sets = [&](const std::uint32_t* words, std::size_t count) {
    return download(memory(), words, count * layout.set_words - turnstile::SpanSet::hint_words);
  };
  const auto pool = sets(layout.pool.words, 1);
  const auto opened = sets(layout.opened.words, 1);
  const auto offers = sets(layout.offers, classes);
  require(download(memory(), layout.bitmaps, expected.bitmaps.size()) == expected.bitmaps,
          "the bitmaps are not those of the live blocks");
  require(memory().read(layout.run_pages) == expected.run_pages, "run pages are miscounted");

  for (std::uint32_t span = 0; span < layout.spans; ++span) {
    const auto check = [&](bool holds, const char* complaint) {
      if (!holds) throw bench::CheckFailed("span " + std::to_string(span) + " " + complaint);
    };
    const auto member = [&](const std::vector<std::uint32_t>& words, std::size_t set = 0) {
      return (words[set * layout.set_words + span / 32] & turnstile::SpanSet::bit(span)) != 0;
    };
    const turnstile::SpanState state{headers[span].state};
    const std::uint32_t pages = expected.pages[span];
    check(state.count() == expected.counts[span], "has the wrong count");
    check(state.count() == 0 || state.granules() == expected.granules[span], "has the wrong size");
    // A span that lies wholly inside one run has no mask.
    check(headers[span].pages == pages || (pages == ~0U && headers[span].pages == 0),
          "has the wrong pages");
    check(member(pool) == (state.word == 0 && pages == 0), "is wrongly in or out of the pool");
    if (state.granules() == 0) {
      check(state.word == state.count(), "is closed, with something left in its state");
      continue;
    }
    check(state.revoked() || member(opened), "could never be revoked");
    check(state.open() || state.count() != 0, "is empty, and was not closed");
    check(!state.reusable(layout.span_granules) ||
              member(offers, turnstile::class_of(state.granules())),
          "has room, and is not offered");
  }
}

}  // namespace gpumalloc::test
