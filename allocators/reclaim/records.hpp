#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::reclaim {

/// Stands for a retired object in its chain, because readers may still need every byte of that.
struct Record {
  std::uint64_t link;
  std::uint64_t object;  ///< Zero while the record is vacant.
};

/// A table of records, with open addressing. Only the holder of a record ever looks it up.
class Records {
 public:
  static constexpr std::uint32_t most = 1U << 31;

  Records() = default;

  /// `count` is a power of two.
  Records(Arena& arena, std::uint32_t count) : table_(arena.take<Record>(count)), count_(count) {}

  [[nodiscard]] SIMT_FN std::uint32_t count() const { return count_; }

  [[nodiscard]] SIMT_FN bool holds(const Record* record) const {
    return reinterpret_cast<std::uintptr_t>(record) - reinterpret_cast<std::uintptr_t>(table_) <
           std::uint64_t{count_} * sizeof(Record);
  }

  /// Tries `place` and then others, all of them if `tries` is `count()`. Returns null if it finds
  /// none vacant.
  [[nodiscard]] SIMT_FN Record* take(void* object, std::uint32_t place, std::uint32_t tries) const {
    const auto address = reinterpret_cast<std::uintptr_t>(object);
    SIMT_ROLLED
    for (; tries > 0; --tries) {
      Record* record = table_ + (place & (count_ - 1));
      // Acquire: the last holder has read the link that we are about to overwrite.
      if (simt::compare_and_swap<simt::acquire>(&record->object, 0, address) == 0) return record;
      // An odd step visits every record, and one of its own parts the objects that collided.
      place += simt::scramble(static_cast<std::uint32_t>(address)) | 1;
    }
    return nullptr;
  }

  SIMT_FN static void give_back(Record* record) { simt::store<simt::release>(&record->object, 0); }

 private:
  Record* table_ = nullptr;
  std::uint32_t count_ = 0;
};

}  // namespace gpumalloc::reclaim
