// How much a heap gives, what happens when it runs out, and what its queues occupy.
#include "tests/ouroboros/subject.hpp"

namespace gpumalloc::test {
namespace {

using ouroboros::Chunk;
using ouroboros::payload_bytes;

constexpr simt::Shape shape{{4}, {96}};

class OuroborosCapacity : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, OuroborosCapacity, VariantTest::all(), VariantTest::name);

TEST_P(OuroborosCapacity, NullComesOnlyAfterTheLastPage) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    auto& probe = open(mebibyte, seed);
    // One request for each thread, so that no latecomer picks up what another missed.
    const Sizes requests(384, 4096);
    const std::size_t served = probe.allocate(requests, shape);
    EXPECT_EQ(served, 2 * variant().page_chunks(heap()));
    EXPECT_GE(served * 4096, mebibyte / 4);
    probe.free_all(shape);
    EXPECT_EQ(probe.allocate(Sizes(100, 16), shape), 0U) << "a chunk never changes class";
    EXPECT_EQ(probe.allocate(requests, shape), served);
  }
}

TEST_P(OuroborosCapacity, AFullHeapTakesBackAllOfItsSmallestPages) {
  auto& probe = open(mebibyte);
  const std::size_t held = probe.exhaust(16, shape);
  EXPECT_GE(held, 512U);
  probe.exhaust(payload_bytes, shape);
  probe.free_all(shape);
  EXPECT_EQ(probe.allocate(Sizes(held + 1, 16), shape), held);
}

class OuroborosSegments : public VariantTest {};
INSTANTIATE_TEST_SUITE_P(, OuroborosSegments, VariantTest::those([](const Variant& variant) {
                           return variant.segment_slots != 0;
                         }),
                         VariantTest::name);

TEST_P(OuroborosSegments, MetadataGrowsWithFreesAndShrinksWithRequests) {
  constexpr std::size_t segments = 3;
  const std::size_t size = variant().queues_chunks ? payload_bytes : 1024;
  const Sizes requests(segments * variant().segment_slots, size);
  auto& probe = open(mebibyte + 4 * requests.size() * size);
  // A queue that has been written to has one segment ahead, and may have one in part.
  const std::size_t idle = heap().metadata_bytes().value();
  const auto segments_gained = [&] {
    return (heap().metadata_bytes().value() - idle) / sizeof(Chunk);
  };

  for (int cycle = 0; cycle < 2; ++cycle) {
    probe.allocate_all(requests, {{2}, {8}});
    EXPECT_LE(segments_gained(), 1U);
    probe.free_all(shape);
    EXPECT_GE(segments_gained(), segments);
    EXPECT_LE(segments_gained(), segments + 1);
  }
}

}  // namespace
}  // namespace gpumalloc::test
