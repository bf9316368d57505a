#pragma once

#include <cstdint>

#include "simt/atomic.hpp"
#include "simt/cpu/runtime.hpp"
#include "simt/function.hpp"

// Polling and time. Each wait gives a reason, which the CPU executor prints in a deadlock.
namespace gpumalloc::simt {

SIMT_FN std::uint64_t now_ns() {
#ifdef __CUDA_ARCH__
  std::uint64_t time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
#else
  return cpu::now();
#endif
}

class Deadline {
 public:
  SIMT_FN explicit Deadline(std::uint64_t nanoseconds) : end_(now_ns() + nanoseconds) {}

  [[nodiscard]] SIMT_FN bool passed() const { return now_ns() > end_; }

 private:
  std::uint64_t end_;
};

/// Goes between two polls, to let other threads run.
SIMT_FN void pause([[maybe_unused]] const char* reason, [[maybe_unused]] unsigned ns = 20) {
#ifdef __CUDA_ARCH__
  __nanosleep(ns);
#else
  cpu::wait(nullptr, reason);
#endif
}

/// A pause between polls of one word that last held `seen`. The CPU executor then spends no time
/// on the thread until the word changes.
template <class T>
SIMT_FN void pause_on([[maybe_unused]] const T* address, [[maybe_unused]] T seen,
                      [[maybe_unused]] const char* reason, [[maybe_unused]] unsigned ns = 20) {
#ifdef __CUDA_ARCH__
  __nanosleep(ns);
#else
  if (*address == seen) cpu::wait(static_cast<const void*>(address), reason);
#endif
}

/// Polls a word until `ready` accepts it, and returns that value.
template <Order order = relaxed, class T, class Ready>
SIMT_FN T wait_until(const T* address, const char* reason, Ready ready) {
  for (;;) {
    const T value = load<order>(address);
    if (ready(value)) return value;
    pause_on(address, value, reason);
  }
}

}  // namespace gpumalloc::simt
