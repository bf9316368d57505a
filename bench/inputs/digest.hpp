#pragma once

#include <cstdint>

namespace gpumalloc::bench {

/// Tells sequences of numbers apart, unless they were made to collide. Stored results hold these
/// values, so the function must never change.
class Digest {
 public:
  void add(std::uint64_t number) {
    // A step of SplitMix64.
    std::uint64_t bits = (value_ ^ number) + 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    value_ = bits ^ bits >> 31;
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

}  // namespace gpumalloc::bench
