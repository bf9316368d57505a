#include "workloads/latency/clock_rate.hpp"

#include "simt/clock.hpp"
#include "simt/kernel.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::workloads::latency {
namespace {

struct Calibrate {
  /// The timer moves in steps of up to a microsecond, so both ends wait for a step.
  SIMT_FN static std::uint64_t first_step_after(std::uint64_t time) {
    for (;;) {
      const std::uint64_t now = simt::now_ns();
      if (now > time) return now;
    }
  }

  SIMT_FN static void run(ClockRate* rate, bool ticks_are_cycles) {
    constexpr unsigned tries = 8;
    std::uint64_t least = ~std::uint64_t{0};
    for (unsigned left = tries; left > 0; --left) {
      const std::uint64_t start = simt::ticks_after(left);
      least = simt::min(least, simt::ticks_after(left) - start);
    }
    *rate = {1, static_cast<double>(least)};
    if (!ticks_are_cycles) return;

    constexpr std::uint64_t long_enough_ns = 50'000;
    const std::uint64_t start_ns = first_step_after(simt::now_ns());
    const std::uint64_t start = simt::ticks_after(start_ns);
    const std::uint64_t end_ns = first_step_after(start_ns + long_enough_ns);
    const std::uint64_t end = simt::ticks_after(end_ns);
    rate->ns_per_tick = static_cast<double>(end_ns - start_ns) / static_cast<double>(end - start);
  }
};

}  // namespace

ClockRate Calibrator::measure() {
  device_.run(simt::make_kernel<Calibrate, ClockRate*, bool>(), {}, rate_.data(),
              device_.info().executor == simt::Executor::gpu);
  return device_.memory().read(rate_.data());
}

}  // namespace gpumalloc::workloads::latency
