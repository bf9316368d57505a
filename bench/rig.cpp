#include "bench/rig.hpp"

#include <fmt/format.h>

#include <array>

#include "bench/measurement.hpp"

namespace gpumalloc::bench {

Rig::Rig(simt::Device& device, const Backend& backend, const HeapConfig& config,
         std::optional<unsigned char> dirt)
    : device_(device), backend_(backend), memory_(device.memory(), dirt) {
  const AllocatorInfo& info = backend.info;
  if (device.info().executor == simt::Executor::cpu && !info.runs_on_cpu) {
    throw Unsupported(fmt::format("{} does not run on the CPU executor", info.name));
  }
  if (config.bytes < info.smallest_heap) {
    throw Unsupported(fmt::format("{}'s smallest heap is {} B", info.name, info.smallest_heap));
  }
  if (config.largest_request > info.largest_request) {
    throw Unsupported(fmt::format("a request may reach {} B, and {}'s largest is {} B",
                                  config.largest_request, info.name, info.largest_request));
  }
  heap_ = backend.make_heap(memory_, config);
}

Bounds Rig::bounds() const {
  const auto blocks = heap_->blocks();
  return {reinterpret_cast<std::uintptr_t>(blocks.data()), blocks.size(),
          backend_.info.builtin_heap_above};
}

std::optional<simt::Timing> Rig::drain() {
  if (!backend_.drain) return std::nullopt;
  device_.load(*backend_.drain);
  const std::array<const void*, 1> arguments{heap_->handle()};
  return device_.time(*backend_.drain, {{device_.info().sms}, {128}}, arguments);
}

}  // namespace gpumalloc::bench
