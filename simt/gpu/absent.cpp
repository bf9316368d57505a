// Stands in for this folder in a build without the CUDA Toolkit.
#include "simt/device.hpp"
#include "simt/executors.hpp"
#include "simt/range.hpp"

namespace gpumalloc::simt {
namespace {

constexpr const char* reason = "this build has no CUDA support";

}  // namespace

std::vector<DeviceInfo> list_gpus() { throw NoGpu(reason); }
std::unique_ptr<Device> open_gpu(int /*index*/) { throw NoGpu(reason); }

std::unique_ptr<Queue> gpu::make_queue() { throw NoGpu(reason); }
std::unique_ptr<Stopwatch> gpu::make_stopwatch(Queue& /*queue*/, bool /*profiling*/) {
  throw NoGpu(reason);
}

void ProfilerRange::push(const std::string& /*name*/) {}
void ProfilerRange::pop() {}

}  // namespace gpumalloc::simt
