// Where requests go, and how much a heap holds. The probe throws on any overlap, misalignment or
// write outside the heap.
#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "allocators/scatter/page_search.hpp"
#include "tests/scatter/subject.hpp"

namespace gpumalloc::scatter {
namespace {

using Sizes = std::vector<std::size_t>;

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = kibibyte * kibibyte;
constexpr simt::Shape shape{{4}, {64}};

TEST(ScatterArithmetic, PagesAndAccessBlocksShrinkOnlyInSmallHeaps) {
  struct Row {
    std::size_t heap, page, access_block;
  };
  for (const Row row : {Row{mebibyte, 4 * kibibyte, 256 * kibibyte},
                        Row{128 * mebibyte - 1, 64 * kibibyte, 16 * mebibyte},
                        Row{128 * mebibyte, 128 * kibibyte, 32 * mebibyte},
                        Row{8192 * mebibyte, 128 * kibibyte, 2048 * mebibyte},
                        Row{70'000 * mebibyte, 128 * kibibyte, 2048 * mebibyte}}) {
    const Geometry geometry = Geometry::for_heap(row.heap);
    EXPECT_EQ(geometry.page_bytes, row.page);
    EXPECT_EQ(row.page * region_pages * geometry.block_regions, row.access_block);
  }
}

TEST(ScatterArithmetic, TheHashIsThePublishedOne) {
  EXPECT_EQ(start_page(16, 12, 0, 0), 38183U * 16);
  EXPECT_EQ(start_page(256, 12, 5, 7), 38183U * 256 + 17497 * 5 + 3 * 7);
  EXPECT_EQ(start_page(256, 17, 5, 7), 38183U * 256 + 17497 * 5 + 7);
}

TEST(ScatterArithmetic, EverySlotSizeServesItsRangeUntilThePageIsFull) {
  constexpr std::uint32_t page = 128 * kibibyte / granule_bytes;
  for (std::uint32_t slot = 1; slot <= page; ++slot) {
    const PageState last = PageState::of(slot, page / slot - 1);
    const PageState full{last.word + 1};
    const std::uint32_t smallest = (slot + 1) / 2;
    ASSERT_TRUE(last.serves(slot, page) && last.serves(smallest, page)) << slot;
    ASSERT_FALSE(last.serves(slot + 1, page) || last.serves(smallest - 1, page)) << slot;
    ASSERT_TRUE(full.crowded(page) && !full.serves(slot, page)) << slot;
    // A whole GPU may be in the count, about to back out.
    ASSERT_FALSE(PageState::of(slot, 1U << 19).serves(slot, page)) << slot;
    ASSERT_FALSE(PageState::of(PageState::run_flag | slot, 0).serves(slot, page)) << slot;
  }
}

class ScatterTest : public ::testing::Test {
 protected:
  /// A heap of exactly `pages` pages, for tables that take less than a page.
  Subject open_pages(std::uint32_t page_bytes, std::uint32_t pages) {
    return {*device, std::size_t{page_bytes} * (pages + 1), 1, Geometry{page_bytes, 1}};
  }

  std::unique_ptr<simt::Device> device = simt::open_cpu();
};

TEST_F(ScatterTest, OnePageHoldsAllItsSlotsOfEachSizeInTurn) {
  constexpr std::uint32_t page = 128 * kibibyte;
  Subject subject = open_pages(page, 1);
  // Both ends of each range of sizes that cut the page into the same number of slots.
  for (std::size_t size = 16; size <= page; size += 16) {
    const std::size_t slots = page / size;
    if (size > 16 && page / (size - 16) == slots && page / (size + 16) == slots) continue;
    ASSERT_EQ(subject.probe.allocate(Sizes(slots + 3, size), shape), slots) << size;
    subject.audit();
    subject.probe.free_all(shape);
  }
}

TEST_F(ScatterTest, APageTakesRequestsDownToHalfItsSlotsUntilItIsEmpty) {
  Subject subject = open_pages(8192, 1);
  EXPECT_NE(subject.malloc(128), nullptr);
  EXPECT_NE(subject.malloc(49), nullptr);
  EXPECT_EQ(subject.malloc(48), nullptr);
  EXPECT_EQ(subject.malloc(129), nullptr);
  subject.probe.free_all({});
  EXPECT_EQ(subject.probe.allocate(Sizes(200, 64), shape), 128U);
}

TEST_F(ScatterTest, AWrongFlagHidesNoSlot) {
  Subject subject = open_pages(32 * kibibyte, 1);
  subject.probe.allocate_all(Sizes(2048, 16), shape);
  std::byte* block = subject.heap.base + 1500 * granule_bytes;
  subject.free(block);
  std::fill_n(subject.heap.full_groups, subject.heap.full_group_words, ~0U);
  EXPECT_EQ(subject.malloc(16), block);
}

TEST_F(ScatterTest, TheWholeHeapComesBackForEachOtherSize) {
  Subject subject(*device, mebibyte + 12345);
  const std::size_t page = subject.heap.page_bytes();
  const std::size_t pages = subject.heap.pages;
  for (const std::size_t size : Sizes{256, 3 * page, 1008, page, pages * page, 112, page + 16}) {
    const std::size_t expected =
        size <= page ? page / size * pages : pages / simt::divide_up(size, page);
    EXPECT_EQ(subject.probe.exhaust(size, shape), expected) << size;
    subject.audit();
    subject.probe.free_all(shape);
  }
}

TEST_F(ScatterTest, SearchesLeaveAFullAccessBlockAndReturnAfterAFree) {
  Subject subject(*device, mebibyte);
  const Layout& heap = subject.heap;
  const std::uint32_t block_pages = heap.block_regions * region_pages;
  subject.probe.allocate_all(Sizes(block_pages, heap.page_bytes()), shape);
  std::byte* early = subject.probe.live().front().start;
  EXPECT_EQ(subject.page_of(subject.malloc(heap.page_bytes())) / block_pages, 1U);
  EXPECT_EQ(*heap.current_block, 1U);

  subject.free(early);
  EXPECT_EQ(subject.malloc(heap.page_bytes()), early);
}

TEST_F(ScatterTest, ASizeThatComesLateMovesOnAlone) {
  Subject subject(*device, mebibyte);
  const std::uint32_t block_pages = subject.heap.block_regions * region_pages;
  // As if every page of the first access block held one small block.
  std::fill_n(subject.heap.states, block_pages, PageState::of(1, 1).word);
  subject.probe.allocate_all(Sizes(100, 1000), shape);
  EXPECT_LT(subject.page_of(subject.malloc(16)), block_pages);
}

TEST_F(ScatterTest, OnlyTheSecondPassTriesFullRegions) {
  Subject subject(*device, mebibyte);
  const Layout& heap = subject.heap;
  std::fill_n(heap.fullness, heap.regions, full_region);
  heap.fullness[9] = full_region - 1;
  EXPECT_EQ(subject.page_of(subject.malloc(64)) / region_pages, 9U);
  subject.probe.free_all({});

  std::fill_n(heap.fullness, heap.regions, full_region);
  EXPECT_EQ(subject.probe.allocate(Sizes(300, heap.page_bytes()), shape), heap.pages);
}

TEST_F(ScatterTest, RunsGoBackwardsAndFindHolesBehindTheCursor) {
  constexpr std::size_t page = 8192;
  Subject subject = open_pages(page, 10);
  std::byte* top = subject.malloc(2 * page);
  EXPECT_EQ(subject.page_of(top), 8U);
  EXPECT_EQ(subject.page_of(subject.malloc(2 * page + 1)), 5U);
  subject.free(top);
  EXPECT_EQ(subject.page_of(subject.malloc(4 * page)), 1U);
  EXPECT_EQ(subject.malloc(3 * page), nullptr);
  EXPECT_EQ(subject.malloc(page + 1), top);
  EXPECT_EQ(subject.page_of(subject.malloc(1)), 0U);
  subject.audit();
}

TEST_F(ScatterTest, AFullHeapRefusesRunsWithoutTheMutex) {
  Subject subject = open_pages(8192, 3);
  ASSERT_NE(subject.malloc(16384), nullptr);
  // As if its holder had stalled for ever.
  *subject.heap.run_mutex = 1;
  EXPECT_EQ(subject.probe.allocate(Sizes(1000, 16384), shape), 0U);
}

}  // namespace
}  // namespace gpumalloc::scatter
