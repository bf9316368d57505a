#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "simt/memory.hpp"
#include "workloads/staging/change.hpp"

namespace gpumalloc::workloads::tiles {

struct Visit {
  std::uint32_t tile = 0;
  Change change;
};

/// Every tile `passes` times, in the order `cyclic`, `clustered` or `random`.
std::vector<Visit> plan_visits(std::uint32_t tiles, std::uint32_t passes, std::string_view order,
                               std::uint64_t seed);

/// The tiles on the host, and what they ought to hold.
class WorkingSet {
 public:
  WorkingSet(simt::Memory& host, std::uint32_t tiles, std::size_t tile_words);

  [[nodiscard]] std::size_t size() const { return changes_.size(); }
  [[nodiscard]] std::size_t tile_bytes() const { return tile_words_ * sizeof(Word); }
  [[nodiscard]] std::span<Word> tile(std::size_t number) const {
    return {words_.data() + number * tile_words_, tile_words_};
  }

  /// Throws CheckFailed unless every word shows these visits, in order, since the last check.
  void check(std::span<const Visit> visits);

 private:
  [[nodiscard]] Word original(std::size_t tile, std::size_t word) const;

  std::size_t tile_words_;
  simt::Buffer<Word> words_;
  std::vector<Change> changes_;  ///< By tile, since the start.
};

}  // namespace gpumalloc::workloads::tiles
