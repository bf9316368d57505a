#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "allocators/reclaim/debr.hpp"
#include "allocators/reclaim/domain.hpp"
#include "allocators/reclaim/records.hpp"

// DEBR over any heap.
namespace gpumalloc::reclaim {

/// The host object that owns a domain's memory, which is no part of any heap.
class Reclaimer {
 public:
  static constexpr std::uint64_t usual_records = 1U << 21;

  /// Limbo can hold `records` objects even when the heap is full. They take 16 bytes each.
  explicit Reclaimer(simt::Memory& memory, std::uint32_t bag_limit = no_bag_limit,
                     std::uint64_t records = usual_records)
      : arena_(memory, fixed_bytes + std::size_t{rounded(records)} * sizeof(Record)),
        domain_{Epochs(arena_), Orphans(arena_, orphan_chains), bag_limit,
                Records(arena_, rounded(records)), arena_.take<std::uint32_t>(1)} {}

  [[nodiscard]] Domain domain() const { return domain_; }

 private:
  static constexpr std::uint32_t orphan_chains = 16384;
  // A mebibyte for the chains' heads, and the rest for the announcements.
  static constexpr std::size_t fixed_bytes = std::size_t{1024 + 64} << 10;

  static std::uint32_t rounded(std::uint64_t records) {
    return std::bit_ceil(
        static_cast<std::uint32_t>(std::min<std::uint64_t>(records, Records::most)));
  }

  Arena arena_;
  Domain domain_;
};

/// Makes a pool of any heap, by keeping a record of each retired object. It refers to the heap,
/// because a handle may have state. If it `borrows`, records that do not fit come from the heap;
/// otherwise the table must have room for all.
template <class Heap, bool borrows = true>
struct Recorded {
  Heap* heap;
  Records records;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const { return heap->malloc(size); }
  SIMT_FN void free(void* object) const { heap->free(object); }
  SIMT_FN static bool running_low() { return false; }

  [[nodiscard]] SIMT_FN std::uint64_t* take_link(void* object, std::uint32_t place) const {
    if constexpr (!borrows) return &records.take(object, place, records.count())->link;
    // The heap is asked as soon as the table is crowded, and again between ever longer searches,
    // since other blocks may be freeing. The last search covers the whole table.
    Record* record = nullptr;
    SIMT_ROLLED
    for (std::uint64_t tries = 4; record == nullptr; tries *= 8) {
      record = records.take(object, place, simt::min<std::uint64_t>(tries, records.count()));
      if (record == nullptr) record = borrow(object);
      if (record == nullptr && tries >= records.count()) {
        simt::fail("limbo and the heap are both full; give the Reclaimer more records");
      }
    }
    return &record->link;
  }

  [[nodiscard]] SIMT_FN void* return_link(std::uint64_t* link) const {
    auto* record = reinterpret_cast<Record*>(link);
    void* object = reinterpret_cast<void*>(simt::load(&record->object));
    if (borrows && !records.holds(record)) {
      heap->free(record);
    } else {
      Records::give_back(record);
    }
    return object;
  }

 private:
  [[nodiscard]] SIMT_FN Record* borrow(void* object) const {
    auto* record = static_cast<Record*>(heap->malloc(sizeof(Record)));
    if (record != nullptr) simt::store(&record->object, reinterpret_cast<std::uintptr_t>(object));
    return record;
  }
};

/// DEBR for a heap that may outlive the domain: once every block has left, limbo is empty.
template <class Heap>
class DebrOver : public Debr<Recorded<Heap>> {
  using Base = Debr<Recorded<Heap>>;

 public:
  SIMT_FN DebrOver(Heap& heap, const Domain& domain) : Base({&heap, domain.records}, domain) {}

  SIMT_FN void enter(Limbo& limbo) {
    if (at_work() == nullptr) simt::fail("reclaim::over needs the domain of a Reclaimer");
    if (Base::leads()) simt::fetch_add(at_work(), 1);
    Base::enter(limbo);
  }

  SIMT_FN void leave() const {
    simt::sync_block();
    if (is_in_last_wave() && this->holds_any()) linger();
    this->orphan_bags();
    // Both orders: the last block to get here finds the orphans of all the others.
    const bool is_last = Base::leads() && simt::fetch_sub<simt::acq_rel>(at_work(), 1) == 1;
    if (simt::any_in_block(is_last && this->domain().orphans.any())) {
      // The other members are leaving too, so none holds the epoch back for long. A block that
      // enters meanwhile takes over the duty.
      this->await_epochs(Base::bag_count + 1, [&](bool) { return simt::load(at_work()) != 0; });
    }
    this->quit();
  }

 private:
  [[nodiscard]] SIMT_FN std::uint32_t* at_work() const { return this->domain().blocks_at_work; }

  /// Before that, a block that lingered would keep the next from starting.
  SIMT_FN static bool is_in_last_wave() {
    constexpr std::uint64_t more_than_resident = 1U << 19;
    return (simt::block_count() - simt::block_index()) * simt::block_size() <= more_than_resident;
  }

  /// Empties its own bags while the epoch keeps moving, so that the last block is not left to free
  /// the whole grid's limbo alone.
  SIMT_FN void linger() const {
    constexpr std::uint64_t patience_ns = 100'000;
    simt::Deadline deadline(patience_ns);
    this->await_epochs(Base::bag_count, [&](bool moved) {
      if (moved) deadline = simt::Deadline(patience_ns);
      return deadline.passed();
    });
  }
};

/// In a kernel. `heap` must outlive the result, and its own hooks, if any, are still the caller's.
template <class Heap>
SIMT_FN DebrOver<Heap> over(Heap& heap, const Domain& domain) {
  return {heap, domain};
}

}  // namespace gpumalloc::reclaim
