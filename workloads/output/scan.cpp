// The only unit that reads CUB, which is slow to compile.
#include "workloads/output/scan.hpp"

#include "allocators/concepts.hpp"
#include "simt/kernel.hpp"

#ifdef __CUDACC__
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_scan.cuh>

#include "simt/gpu/queue.hpp"
#endif

namespace gpumalloc::workloads::output {
namespace {

struct RoundedSize {
  bench::Population population;
  std::uint32_t members;

  SIMT_FN std::uint64_t operator()(std::uint32_t member) const {
    return member < members ? simt::round_up(population.size_of(member), granule_bytes) : 0;
  }
};

/// For the CPU executor, in one thread.
struct SerialSum {
  SIMT_FN static void run(const RoundedSize& size, std::uint64_t* offsets) {
    offsets[0] = 0;
    for (std::uint32_t member = 0; member < size.members; ++member) {
      offsets[member + 1] = offsets[member] + size(member);
    }
  }
};

}  // namespace

Scan::Scan(simt::Device& device, simt::Queue& queue, const bench::Population& population)
    : queue_(queue),
      population_(population),
      offsets_(device.memory(), std::size_t{population.members()} + 1),
      scratch_(device.memory(), sum(nullptr, 0)) {}

void Scan::enqueue() { sum(scratch_.data(), scratch_.size()); }

std::size_t Scan::sum(void* scratch, [[maybe_unused]] std::size_t scratch_bytes) {
  const RoundedSize size{population_, population_.members()};
#ifdef __CUDACC__
  if (const auto* gpu = dynamic_cast<simt::GpuQueue*>(&queue_)) {
    const auto sizes =
        thrust::make_transform_iterator(thrust::counting_iterator<std::uint32_t>(0), size);
    simt::gpu::check(cub::DeviceScan::ExclusiveSum(scratch, scratch_bytes, sizes, offsets_.data(),
                                                   size.members + 1, gpu->stream()),
                     "queueing a prefix sum");
    return scratch_bytes;
  }
#endif
  if (scratch != nullptr) {
    queue_.launch(simt::make_kernel<SerialSum, RoundedSize, std::uint64_t*>(), {}, size,
                  offsets_.data());
  }
  return 1;
}

}  // namespace gpumalloc::workloads::output
