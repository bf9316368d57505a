#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/arena.hpp"
#include "allocators/reclaim/debr.hpp"
#include "allocators/reclaim/domain.hpp"

// DEBR over any heap.
namespace gpumalloc::reclaim {

/// The host object that owns a domain's memory, which is no part of any heap.
class Reclaimer {
 public:
  explicit Reclaimer(simt::Memory& memory, std::uint32_t bag_limit = no_bag_limit)
      : arena_(memory, bytes), domain_{Epochs(arena_), Orphans(arena_, orphan_chains), bag_limit} {}

  [[nodiscard]] Domain domain() const { return domain_; }

 private:
  static constexpr std::uint32_t orphan_chains = 16384;
  // A mebibyte for the chains' heads, and the rest for the announcements.
  static constexpr std::size_t bytes = std::size_t{1024 + 64} << 10;

  Arena arena_;
  Domain domain_;
};

/// Makes a pool of any heap, by taking each object's first eight bytes for the link. It refers to
/// the heap, because a handle may have state.
template <class Heap>
struct Intrusive {
  Heap* heap;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const { return heap->malloc(size); }
  SIMT_FN void free(void* object) const { heap->free(object); }
  SIMT_FN static std::uint64_t* link(void* object) { return static_cast<std::uint64_t*>(object); }
  SIMT_FN static bool running_low() { return false; }
};

/// In a kernel. `heap` must outlive the result, and its own hooks, if any, are still the caller's.
template <class Heap>
SIMT_FN Debr<Intrusive<Heap>> over(Heap& heap, const Domain& domain) {
  return {Intrusive<Heap>{&heap}, domain};
}

}  // namespace gpumalloc::reclaim
