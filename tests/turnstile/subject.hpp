#pragma once

#include <cstdint>
#include <optional>

#include "allocators/turnstile.hpp"
#include "conformance/probe.hpp"
#include "tests/support/shaped.hpp"

namespace gpumalloc::test {

/// Enough thread blocks for eight shards.
inline constexpr simt::Shape crowd{{32}, {32}};

/// A turnstile heap under a probe, with its layout in view and optionally a geometry of its own.
class Subject {
 public:
  Subject(simt::Device& device, std::size_t heap_bytes, std::uint64_t seed,
          std::optional<turnstile::Geometry> geometry = std::nullopt)
      : backend_(Shaped::backend(geometry.value_or(turnstile::Geometry::for_heap(heap_bytes)))),
        context_{bench::registry(), backend_, device, seed, observer_},
        probe(context_, {heap_bytes}),
        layout(Shaped::last_layout) {}

  [[nodiscard]] simt::Memory& memory() const { return context_.device.memory(); }
  [[nodiscard]] std::size_t block_bytes() const { return probe.guarded_heap().bounds().size; }

  [[nodiscard]] turnstile::Statistics statistics() const {
    return turnstile::read_statistics(memory(), layout);
  }

  /// Those that have a class or a run.
  [[nodiscard]] std::uint32_t spans_in_use() const {
    return layout.plan.spans - memory().read(layout.pool().size_word);
  }

  /// The cursor of the first shard's class for a size.
  [[nodiscard]] std::uint64_t* cursor(std::uint32_t size) const {
    return layout.cursor(layout.size_class(turnstile::granules_in(size)).index);
  }

  /// While no kernel runs: throws bench::CheckFailed unless the metadata says exactly which blocks
  /// are live, and every set has exactly its members.
  void audit() const;

 private:
  using Shaped = test::Shaped<Turnstile, turnstile::Geometry, turnstile::Layout>;

  bench::Backend backend_;
  bench::Observer observer_;
  bench::CheckContext context_;

 public:
  conformance::Probe probe;
  const turnstile::Layout layout;
};

}  // namespace gpumalloc::test
