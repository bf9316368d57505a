#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "allocators/arena.hpp"
#include "allocators/bump/counter.hpp"
#include "allocators/gpuheap.hpp"
#include "simt/wait.hpp"

// Backends that are broken on purpose, to prove the checker and the supervisor.
namespace gpumalloc::broken {

enum class Defect : std::uint8_t { overlap, misalign, bounds, scribble, fault, hang, deadlock };

/// A bump allocator with one defect, which shows in every request. The defect is a run-time value
/// so that the kernels are compiled once.
struct Handle {
  bump::Counter counter;
  Defect defect;

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    auto* block = static_cast<std::byte*>(counter.malloc(size));
    if (block == nullptr) return nullptr;
    auto* spare_word = counter.used + 1;
    switch (defect) {
      case Defect::overlap:
        return counter.base + (block - counter.base) / 32 * 16;
      case Defect::misalign:
        return block + 8;
      case Defect::bounds:
        return counter.base + counter.capacity + (block - counter.base) % 32768;
      case Defect::scribble:
        counter.base[counter.capacity + 100] = std::byte{1};
        break;
      case Defect::fault:
        simt::store(reinterpret_cast<std::uint64_t*>(simt::load(spare_word) + 8), 1);
        break;
      case Defect::hang:
        while (simt::fetch_add(spare_word, 2) != 1) simt::pause("nothing");
        break;
      case Defect::deadlock:
        simt::wait_until(spare_word, "a word that nobody writes",
                         [](auto word) { return word != 0; });
        break;
    }
    return block;
  }

  SIMT_FN void free(void* /*block*/) const {}
};

constexpr AllocatorInfo describe(std::string_view name, bool reuses_memory) {
  return {.name = name,
          .description = "broken on purpose",
          .origin = origin::baseline,
          .reuses_memory = reuses_memory,
          .runs_on_cpu = true};
}

inline constexpr std::string_view names[]{"broken-overlap",  "broken-misalign", "broken-bounds",
                                          "broken-scribble", "broken-fault",    "broken-hang",
                                          "broken-deadlock"};

template <Defect defect>
class Defective {
 public:
  static constexpr AllocatorInfo info = describe(names[static_cast<int>(defect)], false);

  Defective(simt::Memory& memory, const HeapConfig& config)
      : arena_(memory, config.bytes), words_(arena_.take<std::uint64_t>(2)) {}

  [[nodiscard]] Handle handle() const {
    return {{words_, blocks().data(), blocks().size()}, defect};
  }
  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }
  void reset() { arena_.memory().write(words_, std::uint64_t{0}); }

 private:
  Arena arena_;
  std::uint64_t* words_;
};

/// Correct, except that the block at the very start of the heap is never given back.
class Leaking : public GpuHeap {
 public:
  static constexpr AllocatorInfo info = describe("broken-leak", true);

  struct Handle : GpuHeap::Handle {
    SIMT_FN void free(void* block) const {
      if (block != pages) GpuHeap::Handle::free(block);
    }
  };

  using GpuHeap::GpuHeap;
  [[nodiscard]] Handle handle() const { return {GpuHeap::handle()}; }
};

using Overlap = Defective<Defect::overlap>;
using Misalign = Defective<Defect::misalign>;
using Bounds = Defective<Defect::bounds>;
using Scribble = Defective<Defect::scribble>;
using Fault = Defective<Defect::fault>;
using Hang = Defective<Defect::hang>;
using Deadlock = Defective<Defect::deadlock>;

}  // namespace gpumalloc::broken
