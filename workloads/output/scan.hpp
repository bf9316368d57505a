#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/population.hpp"
#include "simt/device.hpp"
#include "simt/queue.hpp"

namespace gpumalloc::workloads::output {

/// The exclusive prefix sum of the members' sizes, each rounded up to 16 bytes as a malloc's is.
/// On a GPU it is CUB's, and works the sizes out as it goes, so that counting takes no kernel.
class Scan {
 public:
  Scan(simt::Device& device, simt::Queue& queue, const bench::Population& population);

  void enqueue();
  /// One for each member, and then the total.
  [[nodiscard]] const std::uint64_t* offsets() const { return offsets_.data(); }
  [[nodiscard]] const std::uint64_t* total() const { return offsets() + offsets_.size() - 1; }

 private:
  /// Without `scratch`, it only returns how much it needs.
  std::size_t sum(void* scratch, std::size_t scratch_bytes);

  simt::Queue& queue_;
  bench::Population population_;
  simt::Buffer<std::uint64_t> offsets_;
  simt::Buffer<std::byte> scratch_;
};

}  // namespace gpumalloc::workloads::output
