#pragma once

#include <cstdint>

#include "simt/bits.hpp"

namespace gpumalloc::workloads::particles {

struct alignas(16) Particle {
  std::uint64_t position;  ///< The cell in the high half, and the place within it in the low.
  std::uint32_t id;
  std::int32_t velocity;

  [[nodiscard]] SIMT_FN std::uint32_t cell() const {
    return static_cast<std::uint32_t>(position >> 32);
  }

  /// Summed over the particles, it shows one that was lost while another was doubled.
  [[nodiscard]] SIMT_FN std::uint64_t checksum() const { return simt::scramble(id + 1); }
};

/// Two bunched beams that pass through each other round a ring of cells. Each keeps its shape, and
/// their bunches differ in length, so at every step as many cells are filling as are emptying.
struct Beams {
  std::uint32_t cells = 0;
  std::uint32_t density = 0;  ///< The mean number in a cell, and the most that one beam brings.
  std::uint32_t salt = 0;

  [[nodiscard]] SIMT_FN std::uint32_t born_in(std::uint32_t cell) const {
    return rightward(cell) + bunched(cell, 11);
  }

  [[nodiscard]] SIMT_FN Particle newborn(std::uint32_t cell, std::uint32_t index) const {
    const std::uint32_t id = cell * ids_per_cell() + index;
    return {std::uint64_t{cell} << 32 | simt::scramble(id ^ salt), id,
            index < rightward(cell) ? speed : -speed};
  }

  [[nodiscard]] SIMT_FN Particle pushed(Particle particle) const {
    // Unsigned, so a position below zero is beyond the ring too.
    particle.position += static_cast<std::uint64_t>(std::int64_t{particle.velocity});
    if (particle.position >= length()) {
      particle.position += particle.velocity < 0 ? length() : 0 - length();
    }
    return particle;
  }

  /// Whether `steps` pushes bring some newborn here, worked out without making them.
  [[nodiscard]] SIMT_FN bool explains(Particle particle, std::uint32_t steps) const {
    const Particle born = newborn(particle.id / ids_per_cell(), particle.id % ids_per_cell());
    const std::uint64_t way = std::uint64_t{steps} * speed % length();
    const std::uint64_t forwards = born.velocity > 0 ? way : length() - way;
    return particle.velocity == born.velocity &&
           particle.position == (born.position + forwards) % length();
  }

 private:
  static constexpr std::int32_t speed = 0x66666667;  ///< Two fifths of a cell in a step.

  [[nodiscard]] SIMT_FN std::uint32_t ids_per_cell() const { return 2 * density; }
  [[nodiscard]] SIMT_FN std::uint64_t length() const { return std::uint64_t{cells} << 32; }
  [[nodiscard]] SIMT_FN std::uint32_t rightward(std::uint32_t cell) const {
    return bunched(cell, 8);
  }

  /// A triangle wave between 0 and `density`.
  [[nodiscard]] SIMT_FN std::uint32_t bunched(std::uint32_t cell, std::uint32_t period) const {
    const std::uint32_t phase = cell % period;
    return 2 * density * simt::min(phase, period - phase) / period;
  }
};

}  // namespace gpumalloc::workloads::particles
