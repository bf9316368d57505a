#include "simt/gpu/queue.hpp"

#include "simt/executors.hpp"
#include "simt/gpu/clock.hpp"

namespace gpumalloc::simt::gpu {
namespace {

class GpuStopwatch final : public Stopwatch {
 public:
  GpuStopwatch(GpuQueue& queue, bool profiling) : queue_(queue), profiling_(profiling) {}

  Timing time(const Steps& ahead, const Steps& afterwards) override {
    return clock_.time(queue_.stream(), profiling_, ahead, afterwards);
  }

 private:
  GpuQueue& queue_;
  bool profiling_;
  Clock clock_;
};

}  // namespace

std::unique_ptr<Queue> make_queue() { return std::make_unique<GpuQueue>(); }

std::unique_ptr<Stopwatch> make_stopwatch(Queue& queue, bool profiling) {
  return std::make_unique<GpuStopwatch>(dynamic_cast<GpuQueue&>(queue), profiling);
}

}  // namespace gpumalloc::simt::gpu
