#include "simt/executors.hpp"

namespace gpumalloc::simt {

std::unique_ptr<Queue> open_queue(Device& device) {
  if (device.info().executor == Executor::gpu) return gpu::make_queue();
  return cpu::make_queue(device.memory());
}

std::unique_ptr<Stopwatch> open_stopwatch(Device& device, Queue& queue, bool profiling) {
  if (device.info().executor == Executor::gpu) return gpu::make_stopwatch(queue, profiling);
  return cpu::make_stopwatch(queue);
}

}  // namespace gpumalloc::simt
