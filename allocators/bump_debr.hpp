#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "allocators/arena.hpp"
#include "allocators/bump/free_lists.hpp"
#include "allocators/reclaim/debr.hpp"

namespace gpumalloc {

class BumpDebr {
 public:
  static constexpr AllocatorInfo info{
      .name = "bump-debr",
      .description = "a bump counter and free lists, refilled by epoch-based reclamation (DEBR)",
      .origin = origin::reimplementation,
      .runs_on_cpu = true,
  };

  using Handle = reclaim::Debr<bump::FreeLists>;

  BumpDebr(simt::Memory& memory, const HeapConfig& config)
      : arena_(memory, checked_heap_bytes(info, config)),
        classes_(bump::Classes::of(config.bytes) + 1),
        handle_(lay_out(config.bytes)) {}

  [[nodiscard]] Handle handle() const { return handle_; }
  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }
  /// Without the 16-byte header of each block.
  [[nodiscard]] std::size_t metadata_bytes() const { return arena_.taken(); }
  [[nodiscard]] std::vector<std::size_t> class_edges() const {
    return bump::Classes::edges(classes_);
  }

 private:
  /// As many one-word heads as fit in a 64th of the heap, when each is repeated `copies` times.
  static std::uint32_t heads_within_budget(std::size_t heap_bytes, std::size_t copies) {
    constexpr std::size_t enough = 16384;
    const std::size_t affordable = heap_bytes / 64 / sizeof(std::uint64_t) / copies;
    return static_cast<std::uint32_t>(std::bit_floor(std::min(affordable, enough)));
  }

  Handle lay_out(std::size_t heap_bytes) {
    const reclaim::Epochs epochs(arena_);
    const reclaim::Orphans orphans(arena_, heads_within_budget(heap_bytes, 32));
    const std::uint32_t shards = heads_within_budget(heap_bytes, classes_);
    auto* heads = arena_.take<std::uint64_t>(std::size_t{classes_} * shards);
    auto* used = arena_.take<std::uint64_t>(1);
    return {{{used, blocks().data(), blocks().size()}, heads, shards}, epochs, orphans};
  }

  Arena arena_;
  unsigned classes_;
  Handle handle_;
};

}  // namespace gpumalloc
