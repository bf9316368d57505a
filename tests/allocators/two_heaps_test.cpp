#include <algorithm>
#include <cstdint>
#include <set>
#include <vector>

#include "allocators/bump.hpp"
#include "allocators/bump_debr.hpp"
#include "allocators/ouroboros.hpp"
#include "allocators/scatter.hpp"
#include "allocators/turnstile.hpp"
#include "bench/binding.hpp"
#include "tests/support/fixtures.hpp"

// Neighbouring lanes make one call on different heaps, in each backend that serves lanes as one.
namespace gpumalloc::testing {
namespace {

constexpr std::size_t heap_bytes = 4 * mebibyte;
constexpr simt::Shape shape{{2}, {64}};

/// Each thread fills or empties every place of its own. Odd places are of the second heap.
template <class H>
struct CallEither {
  SIMT_FN static void run(const H& even, const H& odd, void** blocks, std::size_t count,
                          std::size_t size) {
    const H heap = simt::thread_index() % 2 == 0 ? even : odd;
    for (std::uint64_t place = simt::thread_index(); place < count; place += simt::thread_count()) {
      if (size != 0 && blocks[place] == nullptr) blocks[place] = heap.malloc(size);
      if (size != 0) continue;
      heap.free(blocks[place]);
      blocks[place] = nullptr;
    }
  }
};

class TwoHeaps : public OnEachExecutor {
 protected:
  /// `handle_of` gives an allocator's handle.
  template <class A>
  void expect_apart(std::size_t size, std::size_t count, auto handle_of) {
    SCOPED_TRACE(::testing::Message() << A::info.name << ", " << size << " B");
    const A heaps[]{{device().memory(), {heap_bytes}}, {device().memory(), {heap_bytes}}};
    using H = decltype(handle_of(heaps[0]));
    const auto blocks = zeros<void*>(device(), count);
    const auto call = [&](std::size_t places, std::size_t bytes) {
      run<CallEither<H>>(device(), shape, handle_of(heaps[0]), handle_of(heaps[1]), blocks.data(),
                         places, bytes);
    };
    // The later rounds reuse blocks among survivors.
    for (const std::size_t freed : {count / 3, count / 2, count}) {
      call(count, size);
      const std::vector<void*> found = blocks.download();
      EXPECT_EQ(std::set(found.begin(), found.end()).size(), count);
      for (std::size_t place = 0; place < count; ++place) {
        const std::span<std::byte> own = heaps[place % 2].blocks();
        const auto* block = static_cast<std::byte*>(found[place]);
        ASSERT_TRUE(block >= own.data() && block + size <= own.data() + own.size()) << place;
      }
      call(freed, 0);
    }
    if constexpr (CountsLiveBytes<H>) {
      for (const A& heap : heaps) {
        const auto bytes = zeros<std::int64_t>(device(), 1);
        run<bench::CountLiveBytes<H>>(device(), {}, handle_of(heap), bytes.data());
        EXPECT_EQ(bytes.download().front(), 0);
      }
    }
  }

  template <class A>
  void expect_apart(std::size_t size, std::size_t count) {
    expect_apart<A>(size, count, [](const A& heap) { return heap.handle(); });
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(TwoHeaps);

TEST_P(TwoHeaps, Turnstile) {
  expect_apart<Turnstile>(64, 2048);
  // So full that freed blocks are searched for, and then in runs of pages.
  expect_apart<Turnstile>(1024, 7168);
  expect_apart<Turnstile>(5000, 256);
}

TEST_P(TwoHeaps, Scatter) {
  expect_apart<Scatter>(64, 2048);
  expect_apart<Scatter>(5000, 128);
}

TEST_P(TwoHeaps, Ouroboros) {
  expect_apart<OuroborosVa>(64, 2048);
  expect_apart<OuroborosChunkVl>(64, 2048);
}

TEST_P(TwoHeaps, Bump) {
  expect_apart<Bump>(64, 2048);
  expect_apart<BumpDebr>(64, 2048, [](const BumpDebr& heap) { return heap.handle().pool(); });
}

}  // namespace
}  // namespace gpumalloc::testing
