#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/findings.hpp"
#include "workloads/particles/beams.hpp"

namespace gpumalloc::workloads::particles {

/// The head of a block from the allocator, which particles fill from there on.
class alignas(16) Frame {
 public:
  SIMT_FN void link_to(Frame* next) {
    next_ = next;
    seal_ = seal_for(next);
  }

  /// A link that was overwritten is reported and not followed, so the case ends without a crash.
  [[nodiscard]] SIMT_FN Frame* next(std::uint32_t cell, bench::Findings* findings) {
    const Frame seen = *this;
    if (seen.seal_ == seal_for(seen.next_)) return seen.next_;
    findings->add_flaw(bench::Flaw::overwritten, cell,
                       {reinterpret_cast<std::byte*>(this), sizeof(Frame)});
    return nullptr;
  }

  [[nodiscard]] SIMT_FN Particle* particles() { return reinterpret_cast<Particle*>(this + 1); }

 private:
  [[nodiscard]] SIMT_FN std::uintptr_t seal_for(const Frame* next) const {
    return ~reinterpret_cast<std::uintptr_t>(next) + reinterpret_cast<std::uintptr_t>(this);
  }

  Frame* next_;
  std::uintptr_t seal_;
};

/// Every frame but the last is full.
struct alignas(16) List {
  Frame* first = nullptr;
  std::uint32_t count = 0;
};

/// A cell has three lists: of those that have just gone left, stayed, and gone right.
namespace side {
inline constexpr unsigned left = 0;
inline constexpr unsigned own = 1;
inline constexpr unsigned right = 2;
inline constexpr unsigned count = 3;
}  // namespace side

/// The lists before and after a step.
struct Ring {
  Beams beams;
  std::uint32_t frame_bytes = 0;
  std::uint32_t per_frame = 0;  ///< At least a warp's worth.
  const List* before = nullptr;
  List* after = nullptr;

  [[nodiscard]] SIMT_FN std::uint32_t neighbour(std::uint32_t cell, unsigned towards) const {
    return (cell + beams.cells + towards - side::own) % beams.cells;
  }

  [[nodiscard]] SIMT_FN std::uint32_t frames_in(const List& list) const {
    return simt::divide_up(list.count, per_frame);
  }
};

struct Headcount {
  std::uint64_t particles = 0;
  std::uint64_t checksum = 0;
};

}  // namespace gpumalloc::workloads::particles
