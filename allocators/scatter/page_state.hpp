#pragma once

#include <cstdint>

#include "simt/atomic.hpp"

namespace gpumalloc::scatter {

/// What a page is used for, above its use count. They share a word, so that whoever raises the
/// count learns the use in the same step, and the use can change only while the count is zero.
///
/// The count covers live blocks, and threads that are about to take one or to back out. Only
/// read-modify-writes change the word, so a free's release reaches every later owner of the page.
struct PageState {
  /// A use is a slot size in granules, or this flag and the length of a run of pages.
  static constexpr std::uint32_t run_flag = 1U << 31;

  std::uint64_t word;

  SIMT_FN static PageState of(std::uint32_t use, std::uint32_t count) {
    return {std::uint64_t{use} << 32 | count};
  }

  [[nodiscard]] SIMT_FN std::uint32_t use() const { return static_cast<std::uint32_t>(word >> 32); }
  [[nodiscard]] SIMT_FN std::uint32_t count() const { return static_cast<std::uint32_t>(word); }
  [[nodiscard]] SIMT_FN bool empty() const { return count() == 0; }
  [[nodiscard]] SIMT_FN bool in_run() const { return (use() & run_flag) != 0; }
  [[nodiscard]] SIMT_FN std::uint32_t run_length() const { return use() & ~run_flag; }

  /// Whether a slot is left, and is from `granules` to twice that.
  [[nodiscard]] SIMT_FN bool serves(std::uint32_t granules, std::uint32_t page_granules) const {
    return use() - granules <= granules && std::uint64_t{use()} * (count() + 1) <= page_granules;
  }

  /// More than half in use, as a page of a live run always is.
  [[nodiscard]] SIMT_FN bool crowded(std::uint32_t page_granules) const {
    return std::uint64_t{use()} * count() > page_granules / 2;
  }
};

/// Gives an empty page a new use, with the caller as its one user. If somebody else is using the
/// page, returns false and leaves its latest state in `seen`.
SIMT_FN bool assign_if_empty(std::uint64_t* state, PageState& seen, std::uint32_t use) {
  SIMT_ROLLED
  while (seen.empty()) {
    const std::uint64_t expected = seen.word;
    seen.word = simt::compare_and_swap(state, expected, PageState::of(simt::opaque(use), 1).word);
    if (seen.word == expected) return true;
  }
  return false;
}

}  // namespace gpumalloc::scatter
