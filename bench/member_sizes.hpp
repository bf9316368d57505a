#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "simt/bits.hpp"

namespace gpumalloc::bench {

/// Request sizes in bytes, uniform between two inclusive ends.
struct SizeRange {
  std::uint64_t smallest = 0;
  std::uint64_t largest = 0;

  friend auto operator<=>(const SizeRange&, const SizeRange&) = default;
};

/// 32 bits that depend on all of a seed's.
inline std::uint32_t salt_of(std::uint64_t seed) {
  return simt::scramble(static_cast<std::uint32_t>(seed) ^
                        simt::scramble(static_cast<std::uint32_t>(seed >> 32)));
}

/// What each thread asks for, as a kernel finds it: computed from a range, or read from a list.
class MemberSizes {
 public:
  MemberSizes() = default;
  MemberSizes(SizeRange range, std::uint64_t seed)
      : smallest_(range.smallest),
        choices_(range.largest - range.smallest + 1),
        salt_(salt_of(seed)) {}
  explicit MemberSizes(const std::size_t* list) : choices_(0), list_(list) {}

  [[nodiscard]] SIMT_FN std::size_t of(std::uint32_t member) const {
    if (choices_ == 1) return smallest_;
    if (choices_ == 0) return list_[member];
    return smallest_ + (simt::scramble(member ^ salt_) * choices_ >> 32);
  }

 private:
  std::uint64_t smallest_ = 0;
  std::uint64_t choices_ = 1;  ///< At most 2^32.
  const std::size_t* list_ = nullptr;
  std::uint32_t salt_ = 0;
};

}  // namespace gpumalloc::bench
