#include "bench/sizes.hpp"

#include <algorithm>
#include <cmath>

namespace gpumalloc::bench {
namespace {

SizeRange range_of(const Value& value) {
  const auto* histogram = std::get_if<SizeHistogram>(&value);
  if (histogram == nullptr) return std::get<SizeRange>(value);
  return {histogram->bins.front().size, histogram->bins.back().size};
}

}  // namespace

Sizes::Sizes(const Value& value, std::uint64_t seed)
    : range_(range_of(value)), uniform_(range_, seed), salt_(salt_of(seed)) {
  if (const auto* histogram = std::get_if<SizeHistogram>(&value)) bins_ = histogram->bins;
  double so_far = 0;
  for (const SizeBin& bin : bins_) {
    counts_so_far_.push_back(so_far += static_cast<double>(bin.count));
  }
}

double Sizes::mean() const {
  if (bins_.empty()) return static_cast<double>(range_.smallest + range_.largest) / 2;
  double bytes = 0;
  for (const auto& [size, count] : bins_) {
    bytes += static_cast<double>(size) * static_cast<double>(count);
  }
  return bytes / counts_so_far_.back();
}

std::size_t Sizes::at(std::uint32_t index) const {
  if (bins_.empty()) return uniform_.of(index);
  const double place = std::ldexp(simt::scramble(index ^ salt_), -32) * counts_so_far_.back();
  return bins_[std::ranges::upper_bound(counts_so_far_, place) - counts_so_far_.begin()].size;
}

std::vector<std::size_t> Sizes::first(std::uint32_t count) const {
  std::vector<std::size_t> sizes(count);
  for (std::uint32_t index = 0; index < count; ++index) sizes[index] = at(index);
  return sizes;
}

}  // namespace gpumalloc::bench
