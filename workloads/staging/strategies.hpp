#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "simt/device.hpp"
#include "simt/queue.hpp"
#include "workloads/staging/working_set.hpp"

namespace gpumalloc::workloads::tiles {

/// What every strategy works with. All use the one queue, so that they differ only in where a
/// tile's buffer comes from.
struct Route {
  WorkingSet& tiles;
  simt::Memory& memory;
  simt::Queue& queue;
  simt::Kernel kernel;
  simt::Shape shape;
};

class Strategy {
 public:
  Strategy() = default;
  Strategy(const Strategy&) = delete;
  Strategy& operator=(const Strategy&) = delete;
  virtual ~Strategy() = default;

  virtual void visit(const Visit& visit) = 0;
  /// Returns when the host has every tile, and the device none.
  virtual void bring_home() = 0;
};

/// `name` is `malloc`, `pool` or `cache`, and only the last has `lines`.
std::unique_ptr<Strategy> make_strategy(std::string_view name, const Route& route,
                                        std::size_t lines);

}  // namespace gpumalloc::workloads::tiles
