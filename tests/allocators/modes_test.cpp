#include <algorithm>
#include <cstdint>
#include <vector>

#include "allocators/adaptors/group.hpp"
#include "allocators/gpuheap.hpp"
#include "allocators/service/service.hpp"
#include "bench/guarded_heap.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/named.hpp"

// The service and the group adaptors, in front of a gpuheap, whose addresses show who asked.
namespace gpumalloc::testing {
namespace {

using Offsets = std::vector<std::ptrdiff_t>;
constexpr std::ptrdiff_t null = -1;

class Modes : public OnEachExecutor {
 protected:
  static constexpr std::uint64_t requesters = 64;
  static constexpr std::ptrdiff_t partition = 16384;
  static constexpr HeapConfig config{requesters * (partition / 64 * 68 + 4) + 512, requesters};

  /// Runs a kernel beside a new service, and returns the offsets of the blocks that it lists.
  template <class Functor, class... Args>
  Offsets serve(std::uint32_t futures, simt::Shape shape, std::size_t count, const Args&... args) {
    const bench::GuardedHeap guarded_heap(device(), test::backend_named("gpuheap"), config);
    const auto blocks = zeros<void*>(device(), count);
    service::Service service(device(), test::backend_named("gpuheap").service,
                             guarded_heap.heap().handle(), {requesters, futures, {{2}, {64}}});
    // Loads the kernel first. A client without mailboxes gives null at once.
    run<Functor>(device(), shape, service::Client(service::Mailboxes{}), blocks.data(), args...);
    service.start();
    run<Functor>(device(), shape, service.client(), blocks.data(), args...);
    service.stop();
    return offsets(blocks, reinterpret_cast<std::byte*>(guarded_heap.bounds().start));
  }

  template <class Functor, class... Args>
  Offsets call_directly(simt::Shape shape, std::size_t count, const Args&... args) {
    const GpuHeap heap(device().memory(), config);
    const auto blocks = zeros<void*>(device(), count);
    run<Functor>(device(), shape, heap.handle(), blocks.data(), args...);
    return offsets(blocks, heap.blocks().data());
  }

 private:
  static Offsets offsets(const simt::Buffer<void*>& blocks, const std::byte* base) {
    Offsets found;
    for (void* block : blocks.download()) {
      found.push_back(block != nullptr ? static_cast<std::byte*>(block) - base : null);
    }
    return found;
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Modes);

/// Posts four futures, collects them in reverse, and then asks once more.
struct PostFour {
  SIMT_FN static void run(service::Client client, void** blocks, std::size_t size) {
    void** mine = blocks + 5 * simt::thread_index();
    service::Client::Future futures[4];
    for (auto& future : futures) future = client.post(size);
    for (unsigned index = 4; index-- > 0;) mine[index] = client.get(futures[index]);
    mine[4] = client.malloc(size);
  }
};

Offsets five_of(const Offsets& all, std::ptrdiff_t thread) {
  return {all.begin() + 5 * thread, all.begin() + 5 * (thread + 1)};
}

Offsets sorted(Offsets offsets) {
  std::ranges::sort(offsets);
  return offsets;
}

TEST_P(Modes, SeveralFuturesAreServedFromTheAskersOwnPartition) {
  const auto all = serve<PostFour>(4, {{2}, {4, 4, 2}}, 5 * requesters, std::size_t{64});
  for (std::ptrdiff_t thread = 0; thread < 64; ++thread) {
    const std::ptrdiff_t own = thread * partition;
    EXPECT_EQ(sorted(five_of(all, thread)),
              (Offsets{own, own + 64, own + 128, own + 192, own + 256}));
  }
}

TEST_P(Modes, AFutureBeyondTheLimitIsNullUntilOneIsCollected) {
  EXPECT_EQ(serve<PostFour>(1, {}, 5, std::size_t{64}), (Offsets{0, null, null, null, 64}));
}

TEST_P(Modes, AThreadWithoutAMailboxGetsNull) {
  const auto all = serve<PostFour>(1, {{1}, {65}}, 5 * 65, std::size_t{64});
  EXPECT_EQ(five_of(all, 63).front(), 63 * partition);
  EXPECT_EQ(five_of(all, 64), Offsets(5, null));
}

TEST_P(Modes, TheServicePassesExhaustionOnAsNull) {
  EXPECT_EQ(sorted(serve<PostFour>(4, {}, 5, std::size_t{8192})),
            (Offsets{null, null, null, 0, 8192}));
  // Neither may turn into a small request when it is packed into a mailbox.
  for (const std::size_t size : {(std::size_t{1} << 63) + 64, std::size_t{0}}) {
    EXPECT_EQ(serve<PostFour>(4, {}, 5, size), Offsets(5, null));
  }
}

/// Fills its partition with two blocks, frees both, and takes the whole of it.
struct FreeTwo {
  SIMT_FN static void run(service::Client client, void** blocks, std::size_t half) {
    void* first = client.malloc(half);
    void* second = client.malloc(half);
    client.free(first);
    client.free(second);
    client.flush();
    blocks[simt::thread_index()] = client.malloc(2 * half);
  }
};

TEST_P(Modes, FreesHaveHappenedOnceFlushed) {
  EXPECT_EQ(serve<FreeTwo>(1, {{1}, {3}}, 3, std::size_t{partition / 2}),
            (Offsets{0, partition, 2 * partition}));
}

SIMT_FN std::size_t slice_bytes(unsigned thread) { return thread % 4 == 0 ? 0 : thread; }

/// Takes slices, frees them and takes them again. Warps outside `warps` make no call.
template <class H, class Group>
struct TakeSlices {
  using Client = detail::PackedGroup<H, Group>;
  using Shared = typename Client::Shared;

  SIMT_FN static void run(Shared& shared, const H& handle, void** blocks, std::uint32_t warps) {
    Client client(handle, shared, simt::warp_in_block());
    const std::size_t size = slice_bytes(simt::thread_in_block());
    if ((warps >> simt::warp_in_block() & 1) != 0) {
      client.free(client.malloc(size));
      // The handle has no hooks, so this only waits for the free.
      client.leave();
      blocks[simt::thread_in_block()] = client.malloc(size);
    }
    // The idle warps wait here, where a block barrier inside the calls would meet them.
    simt::sync_block();
  }
};

/// Threads from `first` to `end` share one block at `start`.
void lay_out_slices(Offsets& offsets, unsigned first, unsigned end, std::ptrdiff_t start) {
  for (unsigned thread = first; thread < end; ++thread) {
    if (slice_bytes(thread) != 0) offsets[thread] = start;
    start += static_cast<std::ptrdiff_t>(simt::round_up(slice_bytes(thread), 16));
  }
}

TEST_P(Modes, SomeWarpsTakeAlignedSlicesWhileOthersDoNotCall) {
  Offsets expected(110, null);
  lay_out_slices(expected, 32, 64, partition);
  lay_out_slices(expected, 96, 110, 3 * partition);
  const simt::Shape shape{{1}, {110}};
  EXPECT_EQ((call_directly<TakeSlices<GpuHeap::Handle, WarpGroup>>(shape, 110, 0b1010U)), expected);
  EXPECT_EQ((serve<TakeSlices<service::Client, WarpGroup>>(1, shape, 110, 0b1010U)), expected);
}

TEST_P(Modes, ABlockTakesAlignedSlicesOfOneRequest) {
  Offsets expected(105, null);
  lay_out_slices(expected, 0, 105, 0);
  const simt::Shape shape{{1}, {5, 3, 7}};
  EXPECT_EQ((call_directly<TakeSlices<GpuHeap::Handle, BlockGroup>>(shape, 105, ~0U)), expected);
  EXPECT_EQ((serve<TakeSlices<service::Client, BlockGroup>>(1, shape, 105, ~0U)), expected);
}

/// Hands out one array of words, and on a free records how many of them have been written.
struct Witness {
  std::uint32_t* words;
  std::uint32_t* written_at_free;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    return size - 1 < 1024 ? words : nullptr;
  }

  SIMT_FN void free(void* block) const {
    if (block != words) return;
    for (unsigned word = 0; word < 256; ++word) *written_at_free += simt::load(words + word);
  }
};

template <class Group>
struct WriteLate {
  using Client = detail::PackedGroup<Witness, Group>;
  using Shared = typename Client::Shared;

  SIMT_FN static void run(Shared& shared, const Witness& witness, std::size_t size) {
    Client client(witness, shared, 0);
    void* slice = client.malloc(size);
    for (unsigned poll = 0; poll < simt::thread_in_block(); ++poll) simt::pause("the leader", 200);
    if (slice != nullptr) simt::store(static_cast<std::uint32_t*>(slice), 1);
    client.free(slice);
  }
};

template <class Group>
std::uint32_t written_at_free(simt::Device& device, unsigned threads, std::size_t size) {
  const auto words = zeros<std::uint32_t>(device, 257);
  run<WriteLate<Group>>(device, {{1}, {threads}}, Witness{words.data(), words.data() + 256}, size);
  return words.download().back();
}

TEST_P(Modes, AGroupFreesOnceAfterItsSlowestMember) {
  EXPECT_EQ(written_at_free<WarpGroup>(device(), 32, 4), 32U);
  EXPECT_EQ(written_at_free<BlockGroup>(device(), 64, 4), 64U);
}

TEST_P(Modes, AGroupsTotalDoesNotWrap) {
  EXPECT_EQ(written_at_free<WarpGroup>(device(), 32, (std::size_t{1} << 59) + 16), 0U);
  EXPECT_EQ(written_at_free<BlockGroup>(device(), 64, (std::size_t{1} << 58) + 16), 0U);
}

}  // namespace
}  // namespace gpumalloc::testing
