// Races too rare for random schedules, staged by a thread that stops in the middle of a call.
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>

#include "allocators/ouroboros.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::test {
namespace {

using namespace ouroboros;

/// A page to a chunk.
constexpr unsigned whole = class_count - 1;

void stall(std::uint64_t ns) {
  for (const simt::Deadline end(ns); !end.passed();) simt::pause("the others to go on");
}

template <class A>
struct Stage {
  using Handle = typename A::Handle;
  using Part = void (*)(const Handle&, std::uint64_t& result);

  struct Play {
    Part straggler;
    Part other;
    std::uint64_t result = 0;

    static void run(const Handle& handle, Play* play) {
      (simt::block_index() == 0 ? play->straggler : play->other)(handle, play->result);
    }
  };

  /// Runs each part in a thread of its own. Returns what they left in `result`.
  std::uint64_t play(Part straggler, Part other) {
    Play both{straggler, other};
    device->run(simt::make_kernel<Play, Handle, Play*>(), {{2}, {1}}, heap.handle(), &both);
    return both.result;
  }

  std::unique_ptr<simt::Device> device = simt::open_cpu();
  A heap{device->memory(), {std::size_t{1} << 20}};
};

TEST(OuroborosStragglers, TheFrontWaitsForATicketedEntry) {
  Stage<OuroborosChunk> stage;
  const auto front = stage.play(
      [](const auto& heap, std::uint64_t& front_before_writing) {
        auto& state = heap.classes[whole];
        const std::uint32_t page = heap.pool.page_at(heap.malloc(payload_bytes)).name;
        ASSERT_TRUE(heap.pool.chunks[page >> ChunkPool::page_bits].free_pages.give_back(0));
        const Ticket ticket = simt::fetch_add(&state.back, 1);
        stall(1'000'000);
        front_before_writing = state.front;
        state.storage.ring.put(ticket, page + whole);
        state.semaphore.signal(1);
      },
      [](const auto& heap, std::uint64_t&) {
        stall(200'000);
        EXPECT_NE(heap.malloc(payload_bytes), nullptr);
      });
  EXPECT_EQ(front, 1U);
}

TEST(OuroborosStragglers, AWalkerGetsAPageThatAppearsBehindIt) {
  Stage<OuroborosChunk> stage;
  const auto block = stage.play(
      [](const auto& heap, std::uint64_t&) {
        heap.free(heap.malloc(payload_bytes));
        // A stale walker empties the chunk and leaves it queued. Its page is then freed.
        FreePages& pages = heap.pool.chunks->free_pages;
        ASSERT_EQ(pages.reserve(1).pages, 1U);
        stall(1'000'000);
        auto& state = heap.classes[whole];
        if (pages.give_back(0)) state.storage.ring.put(simt::fetch_add(&state.back, 1), whole);
      },
      [](const auto& heap, std::uint64_t& got) {
        stall(200'000);
        got = reinterpret_cast<std::uintptr_t>(heap.malloc(payload_bytes));
      });
  EXPECT_EQ(block, reinterpret_cast<std::uintptr_t>(stage.heap.handle().pool.chunks->payload));
}

TEST(OuroborosStragglers, AQueueWaitsSoonerThanTakeAnotherClassesSegments) {
  Stage<OuroborosVl> stage;
  const auto most_in_use = stage.play(
      [](const auto& heap, std::uint64_t& segments) {
        heap.free(heap.malloc(payload_bytes));
        auto& state = heap.classes[whole];
        ASSERT_EQ(state.semaphore.acquire(1, 1, [] { return false; }), 1U);
        const Ticket ticket = simt::fetch_add(&state.front, 1);
        for (Ticket seen = 0; seen != state.back; stall(1'000'000)) seen = state.back;
        segments = state.storage.spares->segments_in_use();
        EXPECT_NE(state.storage.cursor(heap.pool).take(ticket), vacant);
      },
      [](const auto& heap, std::uint64_t&) {
        stall(200'000);
        for (unsigned turn = 0; turn < 5 * Segment::slot_count; ++turn) {
          heap.free(heap.malloc(payload_bytes));
        }
      });
  EXPECT_EQ(most_in_use, class_count - 1 + ListStorage::extra_segments);
}

TEST(OuroborosStragglers, AWalkerDoesNotFollowALinkIntoAnotherList) {
  Stage<OuroborosVl> stage;
  const auto found = stage.play(
      [](const auto& heap, std::uint64_t& chunk) {
        // What a walker sees whose segment has meanwhile become class 1's.
        Segment::in(heap.pool.chunks, 0).next = Place::of(1, 1, 17).word;
        chunk = heap.classes->storage.index.find(heap.pool.chunks, 1);
      },
      [](const auto&, std::uint64_t&) {});
  EXPECT_EQ(found, no_segment);
}

}  // namespace
}  // namespace gpumalloc::test
