#pragma once

#include <cstddef>
#include <vector>

#include "allocators/info.hpp"
#include "simt/bits.hpp"

namespace gpumalloc {

/// Classes one granule apart at first, then 2^`log2_steps` to each doubling.
template <unsigned log2_steps>
struct SizeClasses {
  static constexpr unsigned steps = 1U << log2_steps;

  /// `size` must not be zero.
  template <class T>
  SIMT_FN static unsigned of(T size) {
    const T granule = (size - 1) / T{granule_bytes};
    return shift_at(granule) * steps + static_cast<unsigned>(granule >> shift_at(granule));
  }

  template <class T>
  SIMT_FN static constexpr T granules(unsigned size_class) {
    const unsigned shift = simt::max(size_class / steps, 1U) - 1;
    return T{size_class - shift * steps + 1} << shift;
  }

  /// The largest size in a class.
  template <class T = std::size_t>
  SIMT_FN static constexpr T bytes(unsigned size_class) {
    return granules<T>(size_class) * T{granule_bytes};
  }

  static std::vector<std::size_t> edges(unsigned classes) {
    std::vector<std::size_t> sizes;
    sizes.reserve(classes);
    for (unsigned size_class = 0; size_class < classes; ++size_class) {
      sizes.push_back(bytes(size_class));
    }
    return sizes;
  }

  /// log2 of the distance between classes, in granules, for a block with this last `granule`.
  template <class T>
  SIMT_FN static unsigned shift_at(T granule) {
    return simt::highest_bit<T>(granule | steps) - log2_steps;
  }
};

}  // namespace gpumalloc
