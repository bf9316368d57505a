#include <array>
#include <span>
#include <utility>

#include "allocators/ouroboros.hpp"
#include "bench/binding.hpp"
#include "tests/ouroboros/subject.hpp"

namespace gpumalloc::test {
namespace {

using namespace ouroboros;

constexpr std::uint32_t short_slots = 8;

template <template <class> class Queue, class Index>
struct Short : Heap<Short<Queue, Index>, Queue, VirtualStorage<Index, short_slots>> {
  static constexpr AllocatorInfo info = describe("short", "");
  struct Handle : BasicHandle<Queue, VirtualStorage<Index, short_slots>> {};
  using Heap<Short, Queue, VirtualStorage<Index, short_slots>>::Heap;
};

std::size_t segments_made(const StaticStorage& /*storage*/) { return 0; }
std::size_t segments_made(const auto& storage) { return storage.spares->segments_made; }

void renumber(SegmentList& list, std::uint64_t number, Place first) {
  list.oldest = list.newest = first.word + Place::of(number, 0, 0).word;
}

void renumber(SegmentArray& array, std::uint64_t number, Place first) {
  for (std::uint64_t due = number; due < number + array.size; ++due) {
    array.directory[due % array.size] = Place::of(due, 0, no_segment).word;
  }
  array.directory[number % array.size] = first.word + Place::of(number, 0, 0).word;
}

void skip_to(StaticStorage& /*storage*/, Ticket /*ticket*/) {}

template <class Index, std::uint32_t slots>
void skip_to(VirtualStorage<Index, slots>& storage, Ticket ticket) {
  storage.segment_limit += ticket / slots;
  renumber(storage.index, ticket / slots, Place::of(0, storage.size_class, storage.size_class));
}

template <class Handle>
struct RunLaps {
  static void run(const Handle& handle, Laps* laps) {
    const auto thread = static_cast<std::uint32_t>(simt::thread_index());
    std::array<std::uint32_t*, Laps::most_blocks> held{};
    for (unsigned turn = 0; turn < laps->turns + laps->blocks; ++turn) {
      const std::uint32_t random = simt::scramble(simt::scramble(thread) + turn);
      const bool ending = turn >= laps->turns;
      const unsigned place = (ending ? turn : random) % laps->blocks;
      const std::uint32_t tag = thread * Laps::most_blocks + place;
      std::uint32_t*& block = held.at(place);
      if (block != nullptr && *block != tag) ++laps->overwritten;
      handle.free(std::exchange(block, nullptr));
      // Idle turns let a queue fill up.
      if (ending || random >> 30 == 0) continue;
      block = static_cast<std::uint32_t*>(
          handle.malloc(laps->smallest << (random >> 16) % laps->classes));
      if (block == nullptr) continue;
      *block = tag;
      ++laps->served;
    }
  }
};

template <class A>
const typename A::Handle& handle_of(const bench::Heap& heap) {
  return *static_cast<const typename A::Handle*>(heap.handle());
}

template <class A>
Variant make(bool queues_chunks, std::uint32_t segment_slots,
             std::string_view name = A::info.name) {
  Variant made{.queues_chunks = queues_chunks, .segment_slots = segment_slots};
  made.backend.info = A::info;
  made.backend.info.name = name;
  made.backend.make_heap = &bench::make_heap<A>;
  bench::Binder<typename A::Handle, true>::bind(made.backend.kernels, conformance::Kernels{});

  made.page_chunks = [](const bench::Heap& heap) -> std::size_t {
    const auto& handle = handle_of<A>(heap);
    return std::min<std::size_t>(*handle.pool.taken, handle.pool.capacity) -
           segments_made(handle.classes->storage);
  };
  made.front = [](const bench::Heap& heap, unsigned size_class) {
    return handle_of<A>(heap).classes[size_class].front;
  };
  made.start_at = [](const bench::Heap& heap, Ticket ticket) {
    for (auto& each : std::span(handle_of<A>(heap).classes, class_count)) {
      each.front = each.back = ticket;
      skip_to(each.storage, ticket);
    }
  };
  made.run_laps = [](const bench::Heap& heap, simt::Device& device, simt::Shape shape, Laps& laps) {
    using Handle = typename A::Handle;
    device.run(simt::make_kernel<RunLaps<Handle>, Handle, Laps*>(), shape, handle_of<A>(heap),
               &laps);
  };
  return made;
}

}  // namespace

const std::vector<Variant>& variants() {
  static const std::vector<Variant> all{
      make<Ouroboros>(false, 0),
      make<OuroborosVa>(false, Segment::slot_count),
      make<OuroborosVl>(false, Segment::slot_count),
      make<OuroborosChunk>(true, 0),
      make<OuroborosChunkVa>(true, Segment::slot_count),
      make<OuroborosChunkVl>(true, Segment::slot_count),
      make<Short<PageQueue, SegmentArray>>(false, short_slots, "short-va"),
      make<Short<PageQueue, SegmentList>>(false, short_slots, "short-vl"),
      make<Short<ChunkQueue, SegmentArray>>(true, short_slots, "short-chunk-va"),
      make<Short<ChunkQueue, SegmentList>>(true, short_slots, "short-chunk-vl")};
  return all;
}

}  // namespace gpumalloc::test
