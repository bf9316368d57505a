#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "allocators/scatter/layout.hpp"
#include "conformance/probe.hpp"

namespace gpumalloc::scatter {

/// A scatter heap on the CPU executor, under a probe, with its layout in view.
class Subject {
  bench::Backend backend_;
  bench::Observer observer_;
  bench::CheckContext context_;

 public:
  Subject(simt::Device& device, std::size_t heap_bytes, std::uint64_t seed = 1,
          std::optional<Geometry> geometry = std::nullopt);

  /// One request by a lone thread.
  std::byte* malloc(std::size_t size);
  void free(std::byte* block) { probe.free({{block, 0}}, {}); }
  [[nodiscard]] std::uint32_t page_of(const std::byte* block) const;

  /// While no kernel runs: throws bench::CheckFailed unless states and masks say exactly which
  /// blocks are live.
  void audit() const;

  conformance::Probe probe;
  const Layout heap;
};

}  // namespace gpumalloc::scatter
