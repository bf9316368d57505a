#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "allocators/arena.hpp"
#include "allocators/bump/counter.hpp"

namespace gpumalloc {

class Bump {
 public:
  static constexpr AllocatorInfo info{
      .name = "bump",
      .description = "one warp-aggregated counter; never reuses memory",
      .origin = origin::baseline,
      .reuses_memory = false,
      .runs_on_cpu = true,
  };

  Bump(simt::Memory& memory, const HeapConfig& config)
      : arena_(memory, checked_heap_bytes(info, config)), used_(arena_.take<std::uint64_t>(1)) {}

  [[nodiscard]] bump::Counter handle() const { return {used_, blocks().data(), blocks().size()}; }
  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }
  [[nodiscard]] std::size_t metadata_bytes() const { return arena_.taken(); }

  /// Forgets every block.
  void reset() { arena_.memory().write(used_, std::uint64_t{0}); }

 private:
  Arena arena_;
  std::uint64_t* used_;
};

}  // namespace gpumalloc
