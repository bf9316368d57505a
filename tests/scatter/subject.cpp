#include "tests/scatter/subject.hpp"

#include <algorithm>
#include <vector>

#include "allocators/scatter.hpp"
#include "tests/support/shaped.hpp"

namespace gpumalloc::scatter {
namespace {

using conformance::require;

using Shaped = test::Shaped<Scatter, Geometry, Layout>;

}  // namespace

Subject::Subject(simt::Device& device, std::size_t heap_bytes, std::uint64_t seed,
                 std::optional<Geometry> geometry)
    : backend_(Shaped::backend(geometry.value_or(Geometry::for_heap(heap_bytes)))),
      context_{bench::registry(), backend_, device, seed, observer_},
      probe(context_, {heap_bytes}),
      heap(Shaped::last_layout) {}

std::byte* Subject::malloc(std::size_t size) {
  return static_cast<std::byte*>(
      probe.perform({{conformance::Operation::Kind::malloc, size}}, {}).front().block);
}

std::uint32_t Subject::page_of(const std::byte* block) const {
  return static_cast<std::uint32_t>((block - heap.base) >> heap.page_shift);
}

void Subject::audit() const {
  std::vector<std::uint32_t> counts(heap.pages);
  std::vector<std::uint32_t> masks(std::size_t{heap.pages} * heap.mask_words);
  for (const bench::Block& block : probe.live()) {
    const std::uint32_t page = page_of(block.start);
    const PageState state{heap.states[page]};
    const auto offset = static_cast<std::size_t>(block.start - heap.start_of(page));
    if (block.size > heap.page_bytes()) {
      const std::size_t length = simt::divide_up(block.size, heap.page_bytes());
      require(offset == 0 && state.in_run() && state.run_length() == length, "a run is misstated");
      for (std::size_t index = 0; index < length; ++index) ++counts[page + index];
      continue;
    }
    const std::size_t padded = simt::round_up(block.size, granule_bytes);
    const std::size_t slot_bytes = state.use() * granule_bytes;
    require(slot_bytes >= padded && slot_bytes <= 2 * padded, "a slot has the wrong size");
    require(offset % slot_bytes == 0 && offset + slot_bytes <= heap.page_bytes(),
            "a block is not in a slot");
    const std::size_t slot = offset / slot_bytes;
    masks[std::size_t{page} * heap.mask_words + slot / 32] |= 1U << slot % 32;
    ++counts[page];
  }
  for (std::uint32_t page = 0; page < heap.pages; ++page) {
    require(PageState{heap.states[page]}.count() == counts[page], "a page's count is wrong");
  }
  require(std::equal(masks.begin(), masks.end(), heap.masks), "a mask is wrong");
  require(*heap.run_mutex == 0, "the mutex is still held");
  require(*heap.run_cursor <= heap.pages && *heap.current_block < heap.access_blocks,
          "a search would start outside the heap");
}

}  // namespace gpumalloc::scatter
