#pragma once

#include "bench/heap.hpp"
#include "tests/support/named.hpp"

namespace gpumalloc::test {

/// An allocator with a geometry of the test's choosing, and its layout in view. A backend's factory
/// is a plain function, so it is told and tells through statics.
template <class A, class Geometry, class Layout>
struct Shaped : A {
  static inline Geometry next_geometry;
  static inline Layout last_layout;

  Shaped(simt::Memory& memory, const HeapConfig& config) : A(memory, config.bytes, next_geometry) {
    last_layout = A::layout();
  }

  /// The registered backend, with its kernels.
  static bench::Backend backend(const Geometry& geometry) {
    next_geometry = geometry;
    bench::Backend backend = backend_named(A::info.name);
    backend.info.smallest_heap = 0;
    backend.make_heap = &bench::make_heap<Shaped>;
    return backend;
  }
};

}  // namespace gpumalloc::test
