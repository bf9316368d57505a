#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <typeindex>
#include <utility>
#include <vector>

#include "allocators/info.hpp"
#include "allocators/service/service.hpp"
#include "bench/mode.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

/// An allocator with its type erased.
class Heap {
 public:
  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;
  virtual ~Heap() = default;

  /// The first argument of each of the backend's kernels.
  [[nodiscard]] virtual const void* handle() const = 0;
  /// Where blocks may lie, the built-in heap aside.
  [[nodiscard]] virtual std::span<std::byte> blocks() const = 0;
  [[nodiscard]] virtual std::optional<std::size_t> metadata_bytes() const = 0;
  /// The largest request of each size class.
  [[nodiscard]] virtual std::vector<std::size_t> class_edges() const = 0;
  /// Since the heap was made.
  [[nodiscard]] virtual std::uint64_t fallback_requests() const = 0;
  /// Forgets every block, for a backend that never reuses memory. Others do nothing.
  virtual void reset() = 0;
};

/// Kernels bound to one type of handle, by functor and grouping.
using KernelTable = std::map<std::pair<std::type_index, Grouping>, simt::Kernel>;

struct Backend {
  AllocatorInfo info;
  bool in_default_set = false;
  std::unique_ptr<Heap> (*make_heap)(simt::Memory&, const HeapConfig&) = nullptr;
  KernelTable kernels;
  service::Kernels service;
  /// Finishes the work that a backend defers, if it defers any.
  std::optional<simt::Kernel> drain;
};

}  // namespace gpumalloc::bench
