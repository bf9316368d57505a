#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bench/options.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::bench {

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

/// A case's sizes in order, as the host draws them from a SizeRange or a SizeHistogram.
class Sizes {
 public:
  Sizes(const Value& value, std::uint64_t seed);

  [[nodiscard]] SizeRange range() const { return range_; }
  [[nodiscard]] double mean() const;
  /// If not, `MemberSizes(range(), seed)` gives the same sizes.
  [[nodiscard]] bool needs_list() const { return !bins_.empty(); }

  [[nodiscard]] std::size_t at(std::uint32_t index) const;
  [[nodiscard]] std::vector<std::size_t> first(std::uint32_t count) const;

 private:
  SizeRange range_;
  MemberSizes uniform_;
  std::uint32_t salt_;
  std::vector<SizeHistogram::Bin> bins_;
  std::vector<double> counts_so_far_;
};

}  // namespace gpumalloc::bench
