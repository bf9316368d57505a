// A module of its own: loading one that calls malloc may fix the built-in heap's size.
#include <chrono>
#include <thread>

#include "bench/kernels.hpp"
#include "simt/builtin_heap.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::bench {
namespace {

struct TouchBuiltinHeap {
  SIMT_FN static void run(std::size_t size) {
    // Volatile, or the compiler would drop the pair of calls.
    void* volatile block = simt::builtin_malloc(size);
    simt::builtin_free(block);
  }
};

}  // namespace

void set_up_builtin_heap(simt::Device& device) {
  const auto start = std::chrono::steady_clock::now();
  device.run(simt::make_kernel<TouchBuiltinHeap, std::size_t>(), {}, std::size_t{16});
  // CUDA does this once in a process, but a case's set-up time must not depend on the case before.
  static const auto first_time = std::chrono::steady_clock::now() - start;
  std::this_thread::sleep_until(start + first_time);
}

}  // namespace gpumalloc::bench
