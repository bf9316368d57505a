#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include "allocators/turnstile.hpp"
#include "bench/binding.hpp"
#include "conformance/probe.hpp"

namespace gpumalloc::test {

/// How hard to test: the environment variable if it is set, else a quick default.
inline std::uint64_t effort(const char* variable, std::uint64_t quick) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoull(text) : quick;
}

/// A turnstile heap under a probe, with its layout in view and optionally a geometry of its own.
class Subject {
 public:
  Subject(simt::Device& device, std::size_t heap_bytes, std::uint64_t seed,
          std::optional<turnstile::Geometry> geometry = std::nullopt)
      : backend_(make_backend(geometry.value_or(turnstile::Geometry::for_heap(heap_bytes)))),
        context_{bench::registry(), backend_, device, seed, observer_},
        probe(context_, {heap_bytes}),
        layout(Shaped::last_layout) {}

  [[nodiscard]] simt::Memory& memory() const { return context_.device.memory(); }
  [[nodiscard]] std::size_t block_bytes() const { return probe.rig().bounds().size; }

  /// While no kernel runs: throws bench::CheckFailed unless the metadata says exactly which blocks
  /// are live, and every span with room can be found.
  void audit() const;

 private:
  /// A backend's factory is a plain function, so it is told and tells through these statics.
  struct Shaped : Turnstile {
    static inline turnstile::Geometry next_geometry;
    static inline turnstile::Layout last_layout;

    Shaped(simt::Memory& memory, const HeapConfig& config)
        : Turnstile(memory, config.bytes, next_geometry) {
      last_layout = layout();
    }
  };

  static bench::Backend make_backend(const turnstile::Geometry& geometry) {
    Shaped::next_geometry = geometry;
    bench::Backend backend = *std::ranges::find(bench::registry().backends, Turnstile::info.name,
                                                [](const auto& each) { return each.info.name; });
    backend.info.smallest_heap = 0;
    backend.make_heap = [](simt::Memory& memory,
                           const HeapConfig& config) -> std::unique_ptr<bench::Heap> {
      return std::make_unique<bench::HeapOf<Shaped>>(memory, config);
    };
    return backend;
  }

  bench::Backend backend_;
  bench::Observer observer_;
  bench::CheckContext context_;

 public:
  conformance::Probe probe;
  const turnstile::Layout layout;
};

}  // namespace gpumalloc::test
