#include "allocators/reclaim/reclaimer.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "allocators/turnstile.hpp"
#include "bench/binding.hpp"
#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

class Reclaimer : public OnEachExecutor {};
INSTANTIATE_ON_EACH_EXECUTOR(Reclaimer);

/// Large enough for a record too.
struct Object {
  std::uint64_t contents[2];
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

/// Expects each object to have been freed once when the launch ends.
Tally retire_all(simt::Device& device, std::uint32_t bag_limit, bool drains) {
  const reclaim::Reclaimer reclaimer(device.memory(), bag_limit);
  const auto objects = zeros<Object>(device, object_count);
  const auto tally = zeros<Tally>(device, 1);
  const Ledgered heap{objects.data(), tally.data()};
  run<Retire>(device, {{blocks}, {block}}, heap, reclaimer.domain(), steps, drains);
  EXPECT_EQ(std::ranges::count(objects.download(), 1U, &Object::frees), object_count);
  return tally.download().front();
}

TEST_P(Reclaimer, FreesEachObjectOnceWithOrWithoutADrain) {
  for (const bool drains : {false, true}) {
    EXPECT_EQ(retire_all(device(), reclaim::no_bag_limit, drains).freed, object_count);
  }
}

TEST_P(Reclaimer, ABagLimitKeepsFastBlocksFromOutrunningASlowOne) {
  // With no room in its bag, a block retires one object a thread in each epoch.
  constexpr unsigned bound = blocks * block * (reclaim::Limbo::bag_count + 1);
  EXPECT_LE(retire_all(device(), 0, false).most_in_limbo, bound);
  EXPECT_GT(retire_all(device(), reclaim::no_bag_limit, false).most_in_limbo, bound);
}

/// The manual's kernel. A block takes one step more than the block before it, up to `steps`.
struct AsInTheManual {
  using Shared = reclaim::Limbo;

  SIMT_FN static void run(Shared& limbo, const Turnstile::Handle& heap,
                          const reclaim::Domain& domain, unsigned steps, bool passes_checkpoints) {
    auto debr = reclaim::over(heap, domain);
    debr.enter(limbo);
    for (unsigned step = 0; step < 1 + simt::block_index() % steps; ++step) {
      debr.free(debr.malloc(128));
      if (passes_checkpoints) debr.checkpoint();
    }
    debr.leave();
  }
};

std::int64_t live_bytes(simt::Device& device, const Turnstile& heap) {
  const auto bytes = zeros<std::int64_t>(device, 1);
  run<bench::CountLiveBytes<Turnstile::Handle>>(device, {}, heap.handle(), bytes.data());
  return bytes.download().front();
}

TEST_P(Reclaimer, NothingStaysBehindOnceEveryBlockHasLeft) {
  const Turnstile heap(device().memory(), {256 * mebibyte});
  // The last grid has more blocks than can be resident.
  const simt::Shape shapes[]{{{1}, {1}}, {{7}, {33}}, {{on_cpu() ? 30U : 5000U}, {256}}};
  std::uint64_t seed = 0;
  for (const simt::Shape shape : shapes) {
    // With 64 records, most come from the heap.
    for (const std::uint64_t records : {64U, 1U << 16}) {
      device().set_schedule({.seed = ++seed, .stall_one_in = 64, .longest_stall = 1024});
      const reclaim::Reclaimer reclaimer(device().memory(), reclaim::no_bag_limit, records);
      run<AsInTheManual>(device(), shape, heap.handle(), reclaimer.domain(), 3U, true);
      EXPECT_EQ(live_bytes(device(), heap), 0) << shape.grid.x << " blocks, " << records;
    }
  }
}

TEST_P(Reclaimer, LimboMayHoldAllOfAFullHeap) {
  const Turnstile heap(device().memory(), {mebibyte});
  const reclaim::Reclaimer reclaimer(device().memory(), reclaim::no_bag_limit, 8192);
  run<AsInTheManual>(device(), {{32}, {32}}, heap.handle(), reclaimer.domain(), 32U, false);
  EXPECT_EQ(live_bytes(device(), heap), 0);
}

/// Retires objects that it did not get from its heap, which has nothing to give.
struct Overflow {
  using Shared = reclaim::Limbo;

  struct Full {
    SIMT_FN static void* malloc(std::size_t /*size*/) { return nullptr; }
    SIMT_FN static void free(void* /*object*/) {}
  };

  SIMT_FN static void run(Shared& limbo, const reclaim::Domain& domain, Object* objects) {
    const Full heap;
    auto debr = reclaim::over(heap, domain);
    debr.enter(limbo);
    debr.free(objects + simt::thread_index());
    debr.leave();
  }
};

// On a GPU the failure would spoil the context for the tests after it.
TEST(ReclaimerOnTheCpu, FailsTheLaunchRatherThanLoseAnObject) {
  const auto device = simt::open_cpu();
  const reclaim::Reclaimer reclaimer(device->memory(), reclaim::no_bag_limit, 64);
  const auto objects = zeros<Object>(*device, 65);
  EXPECT_NO_THROW(run<Overflow>(*device, {{1}, {64}}, reclaimer.domain(), objects.data()));
  EXPECT_THROW(run<Overflow>(*device, {{1}, {65}}, reclaimer.domain(), objects.data()),
               simt::Error);
}

struct Node {
  Node* next;
  std::uint64_t value;
};

struct Cues {
  std::uint32_t reader_entered;
  std::uint32_t retired;
  std::uint64_t sum;
};

/// Block 1 retires a whole list and passes checkpoints. Only then does block 0 walk it.
struct WalkARetiredList {
  using Shared = reclaim::Limbo;

  SIMT_FN static void run(Shared& limbo, const Overflow::Full& heap, const reclaim::Domain& domain,
                          Node* nodes, unsigned count, Cues* cues) {
    auto debr = reclaim::over(heap, domain);
    debr.enter(limbo);
    const auto await = [](const std::uint32_t* cue) {
      simt::wait_until<simt::acquire>(cue, "the other block", [](auto word) { return word != 0; });
    };
    if (simt::block_index() == 0) {
      simt::store<simt::release>(&cues->reader_entered, 1);
      await(&cues->retired);
      for (const Node* node = nodes; node != nullptr; node = node->next) cues->sum += node->value;
    } else {
      await(&cues->reader_entered);
      for (unsigned index = 0; index < count; ++index) debr.free(nodes + index);
      for (int step = 0; step < 5; ++step) debr.checkpoint();
      simt::store<simt::release>(&cues->retired, 1);
    }
    debr.leave();
  }
};

TEST_P(Reclaimer, ARetiredObjectStaysWhole) {
  // More than a bag has entries, so that chains form.
  constexpr unsigned count = 3 * reclaim::Limbo::bag_capacity;
  simt::Buffer<Node> nodes(device().memory(), count);
  std::vector<Node> list;
  for (unsigned next = 1; next <= count; ++next) {
    list.push_back({next < count ? nodes.data() + next : nullptr, next});
  }
  nodes.upload(list);
  const reclaim::Reclaimer reclaimer(device().memory());
  const auto cues = zeros<Cues>(device(), 1);
  run<WalkARetiredList>(device(), {{2}, {1}}, Overflow::Full{}, reclaimer.domain(), nodes.data(),
                        count, cues.data());
  EXPECT_EQ(cues.download().front().sum, count * (count + 1) / 2);
  EXPECT_EQ(std::memcmp(nodes.download().data(), list.data(), count * sizeof(Node)), 0);
}

}  // namespace
}  // namespace gpumalloc::testing
