#pragma once

#include <map>
#include <memory>
#include <optional>
#include <typeindex>
#include <utility>

#include "allocators/info.hpp"
#include "allocators/service/service.hpp"
#include "bench/heap.hpp"
#include "bench/mode.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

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
  /// Adds to a word what the heap has handed out and not had back, if it can tell.
  std::optional<simt::Kernel> count_live_bytes;
  /// By body. Each holds the servers too, and takes the grouping as an argument.
  std::map<std::type_index, simt::Kernel> fused;
};

}  // namespace gpumalloc::bench
