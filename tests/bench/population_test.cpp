#include "bench/population.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

using bench::Grouping;
using bench::Population;

using Populations = OnEachExecutor;
INSTANTIATE_ON_EACH_EXECUTOR(Populations);

struct Role {
  std::size_t size;
  std::uint32_t requester[3];  ///< By grouping.
  bool takes_part;
};

struct AskRole {
  SIMT_FN static void run(const Population& population, Role* roles) {
    roles[simt::thread_index()] = {
        population.size(),
        {population.requester<Grouping::thread>(), population.requester<Grouping::warp>(),
         population.requester<Grouping::block>()},
        population.takes_part()};
  }
};

void expect_a_head_count_to_agree(simt::Device& device, unsigned threads, simt::Extent extent,
                                  unsigned lanes) {
  const Population population(threads, extent, lanes, {1, 1000}, 5);
  const simt::Shape shape = simt::cover(threads, extent);
  const auto block = static_cast<unsigned>(extent.count());
  const auto buffer = zeros<Role>(device, shape.grid.count() * block);
  run<AskRole>(device, shape, population, buffer.data());
  const auto roles = buffer.download();

  for (const Grouping grouping : {Grouping::thread, Grouping::warp, Grouping::block}) {
    const auto kind = static_cast<std::size_t>(grouping);
    std::map<std::uint32_t, std::uint32_t> group_sizes;
    std::uint32_t member = 0;
    std::uint32_t warps = 0;
    for (unsigned thread = 0; thread < roles.size(); ++thread) {
      const unsigned lane = thread % block % 32;
      warps += lane == 0 ? 1 : 0;
      ASSERT_EQ(roles[thread].takes_part, thread < threads && lane < lanes) << thread;
      ASSERT_EQ(roles[thread].size, roles[thread].takes_part ? population.size_of(member) : 0);
      if (!roles[thread].takes_part) continue;
      const std::uint32_t requesters[]{member, warps - 1, thread / block};
      ASSERT_EQ(roles[thread].requester[kind], requesters[kind]) << thread;
      ASSERT_EQ(population.requester_of(member++, grouping), requesters[kind]) << thread;
      ++group_sizes[requesters[kind]];
    }
    std::uint32_t largest = 0;
    for (const auto& group : group_sizes) largest = std::max(largest, group.second);
    ASSERT_EQ(population.members(), member);
    ASSERT_EQ(population.requesters(grouping), group_sizes.size());
    ASSERT_EQ(population.group_size(grouping), largest);
  }
}

TEST_P(Populations, HostAndKernelAgreeWithAHeadCount) {
  for (const unsigned threads : {1U, 31U, 33U, 256U, 1030U}) {
    for (const simt::Extent block : {simt::Extent{1}, simt::Extent{33}, simt::Extent{72},
                                     simt::Extent{16, 16}, simt::Extent{1024}}) {
      for (const unsigned lanes : {1U, 9U, 32U}) {
        SCOPED_TRACE(::testing::Message()
                     << threads << " threads, block " << block.count() << ", lanes " << lanes);
        expect_a_head_count_to_agree(device(), threads, block, lanes);
      }
    }
  }
}

std::vector<std::size_t> draw_sizes(bench::SizeRange range, std::uint64_t seed) {
  const Population population(40'000, {256}, 32, range, seed);
  std::vector<std::size_t> sizes(population.members());
  for (std::uint32_t member = 0; member < sizes.size(); ++member) {
    sizes[member] = population.size_of(member);
  }
  return sizes;
}

TEST(MixedSizes, AreUniformWithBothEndsIncluded) {
  std::map<std::size_t, int> counts;
  for (const std::size_t size : draw_sizes({16, 19}, 1)) ++counts[size];
  for (std::size_t size = 16; size <= 19; ++size) EXPECT_NEAR(counts[size], 10'000, 400) << size;
  EXPECT_EQ(counts.size(), 4U);
}

TEST(MixedSizes, SpanFourGibibytesWithoutOverflow) {
  constexpr std::uint64_t span = std::uint64_t{1} << 32;
  const auto sizes = draw_sizes({span, 2 * span - 1}, 1);
  const auto ends = std::ranges::minmax(sizes);
  EXPECT_EQ(ends.min * 100 / span, 100U);
  EXPECT_EQ(ends.max * 100 / span, 199U);
}

TEST(MixedSizes, FollowTheWholeSeed) {
  const auto first = draw_sizes({1, 4096}, 1);
  EXPECT_EQ(draw_sizes({1, 4096}, 1), first);
  EXPECT_NE(draw_sizes({1, 4096}, 2), first);
  EXPECT_NE(draw_sizes({1, 4096}, (std::uint64_t{1} << 32) + 1), first);
}

}  // namespace
}  // namespace gpumalloc::testing
