#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "allocators/scatter/geometry.hpp"
#include "allocators/scatter/page_state.hpp"

namespace gpumalloc::scatter {

inline constexpr std::uint32_t no_page = ~0U;

/// Where everything is. States and masks say who owns what; the other words only steer searches.
struct Layout {
  std::byte* base;
  /// By page, for whole regions. The entries beyond the last page are for ever in use.
  std::uint64_t* states;
  /// A bit for each slot, and a word for each group of 32. All are clear in an empty page.
  std::uint32_t* masks;
  std::uint32_t* full_groups;    ///< A bit for each group.
  std::uint32_t* fullness;       ///< By region: how many searches have found it crowded.
  std::uint32_t* current_block;  ///< The access block in which searches start.
  std::uint32_t* run_mutex;
  std::uint32_t* run_cursor;  ///< The page below which the search for a run starts.

  std::uint32_t pages;
  std::uint32_t regions;
  std::uint32_t access_blocks;
  std::uint32_t block_regions;
  std::uint32_t first_pass_regions;
  std::uint32_t page_shift;
  std::uint32_t page_granules;
  std::uint32_t mask_words;        ///< For each page.
  std::uint32_t full_group_words;  ///< For each page.

  [[nodiscard]] SIMT_FN std::size_t page_bytes() const { return std::size_t{1} << page_shift; }
  [[nodiscard]] SIMT_FN std::size_t bytes() const { return std::size_t{pages} << page_shift; }

  [[nodiscard]] SIMT_FN std::byte* start_of(std::uint32_t page) const {
    return base + (std::size_t{page} << page_shift);
  }

  [[nodiscard]] SIMT_FN PageState state_of(std::uint32_t page) const {
    return {simt::load(states + page)};
  }
};

}  // namespace gpumalloc::scatter
