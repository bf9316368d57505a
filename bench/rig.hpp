#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "bench/backend.hpp"
#include "bench/findings.hpp"
#include "bench/watched_memory.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

/// A backend's heap on a device, under watch.
class Rig {
 public:
  /// Throws Unsupported if the backend cannot run on this device or with this heap.
  Rig(simt::Device& device, const Backend& backend, const HeapConfig& config,
      std::optional<unsigned char> dirt = std::nullopt);

  [[nodiscard]] Heap& heap() const { return *heap_; }
  [[nodiscard]] const WatchedMemory& memory() const { return memory_; }
  [[nodiscard]] Bounds bounds() const;
  /// The device memory that the backend took.
  [[nodiscard]] std::size_t footprint() const { return memory_.footprint(); }

  /// Finishes deferred work, and returns its time if the backend defers any.
  std::optional<simt::Timing> drain();

 private:
  simt::Device& device_;
  const Backend& backend_;
  WatchedMemory memory_;
  std::unique_ptr<Heap> heap_;
};

}  // namespace gpumalloc::bench
