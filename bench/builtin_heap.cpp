// A module of its own: loading one that calls malloc may fix the built-in heap's size.
#include "bench/builtin_heap.hpp"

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
  device.run(simt::make_kernel<TouchBuiltinHeap, std::size_t>(), {}, std::size_t{16});
}

}  // namespace gpumalloc::bench
