#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <string>

#include "allocators/staging/store.hpp"
#include "simt/bits.hpp"
#include "simt/memory.hpp"

namespace gpumalloc::staging {

struct CacheConfig {
  std::size_t lines = 16;
  std::size_t line_bytes = std::size_t{32} << 20;
};

/// Equal lines of one device's memory, allocated once and lent to mirrors first in, first out: a
/// hit does not change the order. A changed line is written back before it is evicted.
class LineCache final : public Store {
 public:
  LineCache(simt::Memory& memory, simt::Queue& downloads, CacheConfig config = {})
      : Store(downloads), config_(checked(config)), lines_(memory, config.lines * stride(config)) {
    for (std::size_t line = 0; line < config.lines; ++line) {
      slots().push_back({.store = this, .data = lines_.data() + line * stride(config)});
    }
  }

  ~LineCache() override { close(); }

 private:
  static std::size_t stride(CacheConfig config) {
    return simt::round_up(config.line_bytes, simt::Memory::alignment);
  }

  static CacheConfig checked(CacheConfig config) {
    if (config.lines == 0 || config.line_bytes == 0) {
      throw std::invalid_argument("a cache needs at least one line, of at least one byte");
    }
    if (stride(config) < config.line_bytes ||
        stride(config) > std::numeric_limits<std::size_t>::max() / config.lines) {
      throw std::length_error("the cache's lines add up to more than can be addressed");
    }
    return config;
  }

  // The list has the vacant lines first, and then the others from the oldest on.
  SlotRef take(std::size_t bytes) override {
    if (bytes > config_.line_bytes) {
      throw std::length_error("a mirror of " + std::to_string(bytes) +
                              " B does not fit a line of " + std::to_string(config_.line_bytes) +
                              " B");
    }
    const auto line = std::ranges::find(slots(), 0U, &Slot::leases);
    if (line == slots().end()) {
      throw simt::OutOfMemory("all " + std::to_string(config_.lines) +
                              " lines of the cache are leased");
    }
    if (line->tenant != nullptr) {
      line->tenant->write_back(*line);
      line->tenant->vacate(*line);
    }
    slots().splice(slots().end(), slots(), line);
    return line;
  }

  void give_back(SlotRef line) noexcept override { slots().splice(slots().begin(), slots(), line); }

  CacheConfig config_;
  simt::Buffer<std::byte> lines_;
};

}  // namespace gpumalloc::staging
