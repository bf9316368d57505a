#include "simt/gpu/queue.hpp"

#include "simt/executors.hpp"
#include "simt/gpu/gate.hpp"

namespace gpumalloc::simt::gpu {
namespace {

class GpuStopwatch final : public Stopwatch {
 public:
  GpuStopwatch(GpuQueue& queue, bool profiling) : queue_(queue), profiling_(profiling) {}

  Timing time(const Steps& ahead, const Steps& afterwards) override {
    if (!profiling_) gate_.close(queue_.stream());
    record(start_);
    ahead();
    if (afterwards) {
      gate_.open();
      queue_.synchronize();
      afterwards();
    }
    record(end_);
    gate_.open();
    queue_.synchronize();

    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "reading events");
    return {static_cast<double>(milliseconds) * 1000, profiling_ || gate_.gave_up()};
  }

 private:
  void record(const Owned<cudaEvent_t>& event) {
    check(cudaEventRecord(event.get(), queue_.stream()), "recording an event");
  }

  GpuQueue& queue_;
  bool profiling_;
  Gate gate_;
  Owned<cudaEvent_t> start_ = make_event();
  Owned<cudaEvent_t> end_ = make_event();
};

}  // namespace

std::unique_ptr<Queue> make_queue() { return std::make_unique<GpuQueue>(); }

std::unique_ptr<Stopwatch> make_stopwatch(Queue& queue, bool profiling) {
  return std::make_unique<GpuStopwatch>(dynamic_cast<GpuQueue&>(queue), profiling);
}

}  // namespace gpumalloc::simt::gpu
