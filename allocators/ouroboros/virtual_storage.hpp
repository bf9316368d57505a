#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "allocators/arena.hpp"
#include "allocators/ouroboros/segment.hpp"
#include "allocators/ouroboros/spare_segments.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::ouroboros {

/// Keeps a queue's entries in chunks of the pool, which `Index` finds. Ticket t belongs to segment
/// t / `slots`. Tests use short segments, which come and go all the time.
template <class Index, std::uint32_t slots = Segment::slot_count>
struct VirtualStorage {
  static_assert(slots % 4 == 0 && slots <= Segment::slot_count);
  static constexpr bool signals_before_writing = Index::signals_before_writing;
  /// Beside its whole segments, a queue has one in part at each end, and one made ahead.
  static constexpr std::uint32_t extra_segments = 3;

  Index index;
  SpareSegments* spares;
  unsigned size_class;
  alignas(128) std::uint64_t entries_paid_for;
  /// Segments below this number may be made. It rises with each that the queue adds to the spares
  /// or returns, so a producer waits only for consumers that already hold their tickets.
  std::uint64_t segment_limit;

  /// One thread's access. It remembers the segment that it last found.
  class Cursor {
   public:
    SIMT_FN Cursor(VirtualStorage& storage, Chunk* chunks) : storage_(&storage), chunks_(chunks) {}

    /// The caller's release fence must come first, if the entry hands memory on.
    SIMT_FN void put(Ticket ticket, std::uint32_t entry) {
      if (ticket % slots == 0) storage_->make_segment(chunks_, ticket / slots + 1);
      while (!seek<true>(ticket)) simt::pause("an Ouroboros segment to write to", 100);
      simt::store(slot(ticket), entry);
    }

    SIMT_FN std::uint32_t take(Ticket ticket) {
      while (!seek<false>(ticket)) simt::pause("an Ouroboros segment to read from", 100);
      const std::uint32_t entry = take_entry(slot(ticket));
      const auto lanes = simt::Lanes::active().matching(chunks_ + chunk_);
      // The leader's release must cover the other lanes' slots.
      lanes.sync();
      if (lanes.leads()) storage_->end_uses(chunks_, number_, chunk_, lanes.size());
      return entry;
    }

    /// Once the ticket has been taken, this may give any entry of any queue.
    SIMT_FN std::uint32_t peek(Ticket ticket) {
      return seek<false>(ticket) ? simt::load<simt::acquire>(slot(ticket)) : vacant;
    }

   private:
    template <bool to_write>
    SIMT_FN bool seek(Ticket ticket) {
      if (chunk_ == no_segment || number_ != ticket / slots) {
        number_ = ticket / slots;
        chunk_ = to_write ? storage_->index.find_unfilled(chunks_, number_)
                          : storage_->index.find(chunks_, number_);
      }
      return chunk_ != no_segment;
    }

    [[nodiscard]] SIMT_FN std::uint32_t* slot(Ticket ticket) const {
      return &Segment::in(chunks_, chunk_).slots[ticket % slots];
    }

    VirtualStorage* storage_;
    Chunk* chunks_;
    std::uint64_t number_ = 0;
    std::uint32_t chunk_ = no_segment;
  };

  [[nodiscard]] SIMT_FN Cursor cursor(const ChunkPool& pool) { return {*this, pool.chunks}; }

  /// A chunk for pages, or `none`. Sets aside the segments that its entries will need when they
  /// are all free, so that a free never finds the pool empty.
  SIMT_FN std::uint32_t take_chunk(const ChunkPool& pool, std::uint32_t entries) {
    if (!spares->spend(slots + entries)) return ChunkPool::none;
    const auto part =
        static_cast<std::uint32_t>(simt::fetch_add(&entries_paid_for, entries) % slots);
    SIMT_ROLLED
    for (std::uint32_t due = (part + entries) / slots; due > 0; --due) {
      spares->add(pool, slots);
      simt::fetch_add(&segment_limit, 1);
    }
    return pool.take();
  }

  /// The host's side, for all classes. The pool's first chunks are the queues' first segments, and
  /// then the first spares.
  class Layout {
   public:
    Layout(Arena& arena, const Demand& demand, std::size_t /*heap_bytes*/)
        : demand_(demand), spares_(arena.take<SpareSegments>(1)) {
      const std::size_t most_segments = std::ranges::max(demand) / slots + first_segments;
      spare_ring_ = Ring::make(arena, std::bit_ceil(most_segments));
      for (unsigned size_class = 0; size_class < class_count; ++size_class) {
        indices_.at(size_class) = Index::make(arena, demand.at(size_class) / slots + extra_segments,
                                              Place::of(0, size_class, size_class));
      }
    }

    void start(simt::Memory& memory, const ChunkPool& pool) const {
      memory.fill(pool.chunks, 0xff, first_segments * sizeof(Chunk));
      memory.write(pool.taken, std::uint64_t{first_segments});
      for (unsigned chunk = 0; chunk < class_count; ++chunk) {
        memory.write(&Segment::in(pool.chunks, chunk).uses_ended, Index::uses_by_predecessor);
      }
      std::array<std::uint32_t, first_segments - class_count> spare{};
      std::iota(spare.begin(), spare.end(), class_count);
      memory.upload(spare_ring_.slots, spare.data(), sizeof(spare));
      memory.write(spares_, {.ring = spare_ring_,
                             .budget = std::uint64_t{pool.capacity - first_segments} * slots,
                             .spent = 0,
                             .segments_made = first_segments,
                             .front = 0,
                             .back = spare.size()});
    }

    [[nodiscard]] std::size_t chunks_in_use(simt::Memory& memory) const {
      return memory.read(spares_).segments_in_use();
    }

    [[nodiscard]] VirtualStorage storage(unsigned size_class) const {
      return {indices_.at(size_class), spares_, size_class, 0, extra_segments};
    }

    [[nodiscard]] std::size_t most_entries(unsigned size_class) const {
      return demand_.at(size_class);
    }

   private:
    static constexpr std::uint32_t first_segments = class_count * extra_segments;

    Demand demand_;
    SpareSegments* spares_;
    Ring spare_ring_{};
    std::array<Index, class_count> indices_{};
  };

 private:
  /// By the holder of the previous segment's first ticket, before it writes its entry.
  SIMT_FN void make_segment(Chunk* chunks, std::uint64_t number) {
    simt::wait_until(&segment_limit, "an old Ouroboros segment to be emptied",
                     [&](std::uint64_t limit) { return number < limit; });
    const std::uint32_t chunk = spares->take();
    simt::store(&Segment::in(chunks, chunk).uses_ended, 0);
    index.append(chunks, number, Place::of(number, size_class, chunk));
    // Whoever empties a segment must find its successor in place.
    simt::fence<simt::release>();
  }

  /// A segment has a use for each slot, and in a list one that ends when its predecessor leaves.
  /// Whoever ends the last returns it, having acquired what the others released.
  SIMT_FN void end_uses(Chunk* chunks, std::uint64_t number, std::uint32_t chunk,
                        std::uint32_t uses) {
    SIMT_ROLLED
    for (; chunk != no_segment; ++number, uses = 1) {
      Segment& segment = Segment::in(chunks, chunk);
      const std::uint32_t ended = simt::fetch_add<simt::acq_rel>(&segment.uses_ended, uses) + uses;
      if (ended != slots + Index::uses_by_predecessor) return;
      const std::uint32_t successor = index.remove(segment, number);
      spares->put(chunk);
      simt::fetch_add(&segment_limit, 1);
      chunk = successor;
    }
  }
};

}  // namespace gpumalloc::ouroboros
