#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "bench/options.hpp"

namespace gpumalloc::bench {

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
  std::vector<SizeBin> bins_;
  std::vector<double> counts_so_far_;
};

}  // namespace gpumalloc::bench
