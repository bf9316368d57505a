#include "allocators/size_classes.hpp"

#include <gtest/gtest.h>

#include "allocators/ouroboros/chunk_pool.hpp"

namespace gpumalloc {
namespace {

template <class Classes>
class SizeClassesOf : public ::testing::Test {};

using Spacings = ::testing::Types<SizeClasses<0>, SizeClasses<2>, SizeClasses<3>>;
TYPED_TEST_SUITE(SizeClassesOf, Spacings);

TYPED_TEST(SizeClassesOf, EverySizeGetsTheSmallestClassThatHoldsIt) {
  unsigned expected = 0;
  for (std::uint32_t size = 1; size <= 1U << 20; ++size) {
    if (size > TypeParam::bytes(expected)) ++expected;
    ASSERT_EQ(TypeParam::of(size), expected) << size;
    ASSERT_EQ(TypeParam::of(std::uint64_t{size}), expected) << size;
  }
}

TYPED_TEST(SizeClassesOf, EdgesAreExactAlignedAndCloseUpToAnyHeap) {
  std::size_t previous = 0;
  for (unsigned size_class = 0; previous < std::size_t{1} << 48; ++size_class) {
    const std::size_t edge = TypeParam::bytes(size_class);
    ASSERT_EQ(TypeParam::of(previous + 1), size_class);
    ASSERT_EQ(TypeParam::of(edge), size_class);
    ASSERT_EQ(edge % granule_bytes, 0U);
    ASSERT_LE(edge - previous, simt::max(granule_bytes, previous / TypeParam::steps));
    previous = edge;
  }
}

TEST(SizeClasses, FourToADoubling) {
  EXPECT_EQ(SizeClasses<2>::edges(13),
            (std::vector<std::size_t>{16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320}));
}

TEST(SizeClasses, OuroborosRoundsUpToAPowerOfTwoThatFillsAChunk) {
  for (std::uint32_t size = 1; size <= ouroboros::payload_bytes; ++size) {
    const unsigned size_class = ouroboros::class_of(size);
    ASSERT_LT(size_class, ouroboros::class_count);
    ASSERT_EQ(ouroboros::page_bytes(size_class), std::bit_ceil(simt::max(size, 16U)));
    ASSERT_EQ(ouroboros::page_bytes(size_class) * ouroboros::pages_per_chunk(size_class), 8192U);
  }
}

}  // namespace
}  // namespace gpumalloc
