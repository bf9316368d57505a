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
    return shift_for(size) * steps +
           static_cast<unsigned>((size - 1) / T{granule_bytes} >> shift_for(size));
  }

  /// `granules(of(size))`, in fewer steps.
  template <class T>
  SIMT_FN static T granules_for(T size) {
    return (((size - 1) / T{granule_bytes} >> shift_for(size)) + 1) << shift_for(size);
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

  /// log2 of the distance between classes at this size, in granules.
  template <class T>
  SIMT_FN static unsigned shift_for(T size) {
    return simt::highest_bit<T>((size - 1) / T{granule_bytes} | steps) - log2_steps;
  }
};

}  // namespace gpumalloc
