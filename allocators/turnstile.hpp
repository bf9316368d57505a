#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "allocators/info.hpp"
#include "allocators/turnstile/geometry.hpp"
#include "allocators/turnstile/handle.hpp"
#include "allocators/turnstile/set_up.hpp"
#include "allocators/turnstile/statistics.hpp"
#include "allocators/version.hpp"
#include "simt/memory.hpp"

#if __cplusplus >= 202002L
#include <span>
#endif
#if __has_include(<cuda_runtime_api.h>) && !defined(GPUMALLOC_WITHOUT_CUDA)
#define GPUMALLOC_HAS_CUDA_RUNTIME
#include "simt/gpu/memory.hpp"
#endif

namespace gpumalloc {

/// A general-purpose allocator for kernels; docs/turnstile.md explains it.
///
///     Turnstile heap(1 << 30);
///     kernel<<<blocks, threads>>>(heap.handle());
class Turnstile {
 public:
  static constexpr AllocatorInfo info = [] {
    AllocatorInfo declared;
    declared.name = "turnstile";
    declared.description =
        "this project's general-purpose allocator: tickets into spans of one size";
    declared.origin = origin::original;
    declared.runs_on_cpu = true;
    return declared;
  }();

  using Handle = turnstile::Handle;
  using Statistics = turnstile::Statistics;

#ifdef GPUMALLOC_HAS_CUDA_RUNTIME
  /// A heap on the current GPU. The host's calls go through `stream`, and wait for it.
  explicit Turnstile(std::size_t bytes, cudaStream_t stream = nullptr)
      : own_memory_(std::make_unique<simt::GpuMemory>(stream)),
        memory_(own_memory_.get()),
        buffer_(std::in_place, *memory_, checked_heap_bytes(info, {bytes})) {
    set_up(buffer_->data(), bytes, turnstile::Geometry::for_heap(bytes));
  }

  /// The same in device memory that the caller owns, and keeps for as long as the heap is used.
  Turnstile(void* start, std::size_t bytes, cudaStream_t stream = nullptr)
      : own_memory_(std::make_unique<simt::GpuMemory>(stream)), memory_(own_memory_.get()) {
    if (start == nullptr) throw std::invalid_argument("the heap's memory is null");
    set_up(start, bytes, turnstile::Geometry::for_heap(checked_heap_bytes(info, {bytes})));
  }
#endif

  /// `memory` must outlive the heap.
  Turnstile(simt::Memory& memory, const HeapConfig& config)
      : Turnstile(memory, config.bytes,
                  turnstile::Geometry::for_heap(checked_heap_bytes(info, config))) {}

  Turnstile(simt::Memory& memory, std::size_t bytes, const turnstile::Geometry& geometry)
      : memory_(&memory), buffer_(std::in_place, memory, bytes) {
    set_up(buffer_->data(), bytes, geometry);
  }

  Turnstile(Turnstile&&) = default;
  /// The old buffer goes first, since it needs the old memory.
  Turnstile& operator=(Turnstile&& other) noexcept {
    buffer_ = std::move(other.buffer_);
    own_memory_ = std::move(other.own_memory_);
    memory_ = other.memory_;
    layout_ = other.layout_;
    return *this;
  }

  [[nodiscard]] Handle handle() const { return Handle(layout_); }

  /// Forgets every block, and zeroes the statistics. Handles stay valid. No kernel may be using the
  /// heap.
  void reset() { turnstile::clear(*memory_, layout_); }

  /// No kernel may be using the heap.
  [[nodiscard]] Statistics statistics() const {
    return turnstile::read_statistics(*memory_, layout_);
  }

  [[nodiscard]] const turnstile::Layout& layout() const { return layout_; }
  [[nodiscard]] std::size_t metadata_bytes() const { return layout_.metadata_bytes(); }

#if __cplusplus >= 202002L
  [[nodiscard]] std::span<std::byte> blocks() const { return {layout_.at(0), layout_.block_bytes}; }
#endif

  /// The classes, then the lengths at which a run takes one page or one span more.
  [[nodiscard]] std::vector<std::size_t> class_edges() const {
    auto edges = turnstile::Classes::edges(turnstile::Classes::of(layout_.largest_block) + 1);
    for (const std::size_t pages : {5, 16, 31, 32, 33, 64, 1024}) {
      edges.push_back(pages << layout_.page_shift());
    }
    return edges;
  }

 private:
  void set_up(void* start, std::size_t bytes, const turnstile::Geometry& geometry) {
    layout_ = turnstile::lay_out(start, bytes, geometry);
    reset();
  }

  std::unique_ptr<simt::Memory> own_memory_;
  simt::Memory* memory_;
  std::optional<simt::Buffer<std::byte>> buffer_;
  turnstile::Layout layout_{};
};

}  // namespace gpumalloc
