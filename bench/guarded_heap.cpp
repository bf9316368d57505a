#include "bench/guarded_heap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <vector>

#include "bench/kernels.hpp"
#include "bench/measurement.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::bench {

GuardedHeap::GuardedHeap(simt::Device& device, const Backend& backend, const HeapConfig& config,
                         std::optional<unsigned char> dirt)
    : device_(device),
      backend_(backend),
      memory_(device.memory(), dirt),
      heap_bytes_(config.bytes) {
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
  HeapConfig placed = config;
  placed.on_gpu = device.info().executor == simt::Executor::gpu;
  heap_ = backend.make_heap(memory_, placed);
  if (placed.on_gpu && info.uses_builtin_heap()) set_up_builtin_heap(device);
  set_bounds();
}

void GuardedHeap::set_bounds() {
  const AllocatorInfo& info = backend_.info;
  std::vector<AddressRange> ranges = heap_->address_ranges();
  address_ranges_ = ranges.size();
  // Ours must say where their blocks lie, so that a forgotten `blocks()` cannot pass unchecked.
  bounds_.elsewhere_above = ranges.empty() && info.is_external() ? 0 : info.builtin_heap_above;
  if (ranges.empty()) return;

  std::ranges::sort(ranges, {}, &AddressRange::start);
  bounds_.start = reinterpret_cast<std::uintptr_t>(ranges.front().start);
  std::uintptr_t end = bounds_.start;
  std::vector<Bounds::Gap> gaps;
  for (const AddressRange& range : ranges) {
    const auto start = reinterpret_cast<std::uintptr_t>(range.start);
    if (start == 0 || start + range.bytes <= start) {
      throw std::invalid_argument(fmt::format(
          "{} declares an impossible address range: {} B at {:#x}", info.name, range.bytes, start));
    }
    if (start > end) gaps.push_back({end, start});
    end = std::max(end, start + range.bytes);
  }
  bounds_.size = end - bounds_.start;
  if (gaps.empty()) return;
  bounds_.gaps = gaps_.emplace(device_.memory(), gaps).data();
  bounds_.gap_count = gaps.size();
}

std::size_t GuardedHeap::footprint() const {
  return std::max(memory_.footprint(), heap_->footprint_bytes());
}

std::size_t GuardedHeap::budget() const { return std::max(heap_bytes_, footprint()); }

std::optional<simt::Timing> GuardedHeap::drain() {
  if (!backend_.drain) return std::nullopt;
  device_.load(*backend_.drain);
  const std::array<const void*, 1> arguments{heap_->handle()};
  return device_.time(*backend_.drain, {{device_.info().sms}, {128}}, arguments);
}

std::optional<std::int64_t> GuardedHeap::live_bytes() const {
  if (!backend_.count_live_bytes) return std::nullopt;
  simt::Buffer<std::int64_t> total(device_.memory(), 1);
  total.zero();
  const std::int64_t* word = total.data();
  run(*backend_.count_live_bytes, simt::striding_shape(device_.info()), &word);
  return device_.memory().read(word);
}

}  // namespace gpumalloc::bench
