#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "bench/backend.hpp"
#include "bench/findings.hpp"
#include "bench/watched_memory.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

/// A backend's heap on a device, under watch.
class GuardedHeap {
 public:
  /// Throws Unsupported if the backend cannot run on this device or with this heap.
  GuardedHeap(simt::Device& device, const Backend& backend, const HeapConfig& config,
              std::optional<unsigned char> dirt = std::nullopt);

  [[nodiscard]] Heap& heap() const { return *heap_; }
  [[nodiscard]] const WatchedMemory& memory() const { return memory_; }
  [[nodiscard]] Bounds bounds() const { return bounds_; }
  /// How many the backend declared.
  [[nodiscard]] std::size_t address_ranges() const { return address_ranges_; }
  /// The device memory that the backend took. The first call may run a kernel, so make it before
  /// any server starts.
  [[nodiscard]] std::size_t footprint() const;
  /// What shares and utilization are of: the heap's size, or the footprint if that is more.
  [[nodiscard]] std::size_t budget() const;

  /// Runs one of the backend's kernels to its end, untimed. The rest of its arguments follow the
  /// handle.
  template <class... Pointees>
  void run(const simt::Kernel& kernel, simt::Shape shape, const Pointees*... arguments) const {
    device_.launch(
        simt::Stream::main, kernel, shape,
        std::array<const void*, 1 + sizeof...(arguments)>{heap_->handle(), arguments...});
    device_.synchronize(simt::Stream::main);
  }

  /// Finishes deferred work, and returns its time if the backend defers any.
  std::optional<simt::Timing> drain();
  /// What the heap has handed out and not had back, if it can tell.
  [[nodiscard]] std::optional<std::int64_t> live_bytes() const;

 private:
  void set_bounds();

  simt::Device& device_;
  const Backend& backend_;
  WatchedMemory memory_;
  std::size_t heap_bytes_;
  std::unique_ptr<Heap> heap_;
  std::size_t address_ranges_ = 0;
  std::optional<simt::Buffer<Bounds::Gap>> gaps_;
  Bounds bounds_;
};

}  // namespace gpumalloc::bench
