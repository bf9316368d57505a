#include "allocators/reclaim/reclaimer.hpp"

#include <algorithm>
#include <cstdint>

#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

class Reclaimer : public OnEachExecutor {};
INSTANTIATE_ON_EACH_EXECUTOR(Reclaimer);

struct Object {
  std::uint64_t link;
  std::uint32_t frees;
};

struct Tally {
  std::uint32_t taken;
  std::uint32_t freed;
  std::uint32_t most_in_limbo;
};

/// A heap with nothing but `malloc` and `free`, which remembers each free.
struct Ledgered {
  Object* objects;
  Tally* tally;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t /*size*/) const {
    return objects + simt::fetch_add(&tally->taken, 1);
  }

  SIMT_FN void free(void* object) const {
    simt::fetch_add(&static_cast<Object*>(object)->frees, 1);
    simt::fetch_add(&tally->freed, 1);
  }
};

/// Each thread retires an object before each checkpoint. Block 0 dawdles.
struct Retire {
  using Shared = reclaim::Limbo;

  SIMT_FN static void run(Shared& limbo, const Ledgered& heap, const reclaim::Domain& domain,
                          unsigned steps, bool drains) {
    auto debr = reclaim::over(heap, domain);
    debr.enter(limbo);
    for (unsigned step = 0; step < steps; ++step) {
      const simt::Deadline rested(simt::block_index() == 0 ? 100'000 : 0);
      while (!rested.passed()) simt::pause("the end of its rest");
      debr.free(debr.malloc(sizeof(Object)));
      const std::uint32_t taken = simt::load<simt::acquire>(&heap.tally->taken);
      const std::uint32_t freed = simt::load(&heap.tally->freed);
      if (taken > freed) simt::fetch_max(&heap.tally->most_in_limbo, taken - freed);
      debr.checkpoint();
    }
    if (drains) debr.drain();
    debr.leave();
  }
};

constexpr unsigned blocks = 3;
constexpr unsigned block = 5;
constexpr unsigned steps = 40;
constexpr unsigned object_count = blocks * block * steps;

/// Drains in the same launch or in a later one, and expects each object to be freed once.
Tally retire_all(simt::Device& device, std::uint32_t bag_limit, bool drains_later) {
  const reclaim::Reclaimer reclaimer(device.memory(), bag_limit);
  const auto objects = zeros<Object>(device, object_count);
  const auto tally = zeros<Tally>(device, 1);
  const Ledgered heap{objects.data(), tally.data()};
  run<Retire>(device, {{blocks}, {block}}, heap, reclaimer.domain(), steps, !drains_later);
  if (drains_later) {
    EXPECT_LT(tally.download().front().freed, object_count);
    run<Retire>(device, {{1}, {64}}, heap, reclaimer.domain(), 0U, true);
  }
  EXPECT_EQ(std::ranges::count(objects.download(), 1U, &Object::frees), object_count);
  return tally.download().front();
}

TEST_P(Reclaimer, FreesEachObjectOnceWhicheverLaunchDrains) {
  for (const bool later : {false, true}) {
    EXPECT_EQ(retire_all(device(), reclaim::no_bag_limit, later).freed, object_count);
  }
}

TEST_P(Reclaimer, ABagLimitKeepsFastBlocksFromOutrunningASlowOne) {
  // With no room in its bag, a block retires one object a thread in each epoch.
  constexpr unsigned bound = blocks * block * (reclaim::Limbo::bag_count + 1);
  EXPECT_LE(retire_all(device(), 0, true).most_in_limbo, bound);
  EXPECT_GT(retire_all(device(), reclaim::no_bag_limit, true).most_in_limbo, bound);
}

}  // namespace
}  // namespace gpumalloc::testing
