// Threads replace shared records while others read them. DEBR frees an old record only once no
// reader can hold it, so the kernel gets through many times its heap.
#include <cstdio>
#include <exception>

#include "allocators/reclaim/reclaimer.hpp"
#include "allocators/turnstile.hpp"
#include "simt/gpu/memory.hpp"

using gpumalloc::Turnstile;
namespace reclaim = gpumalloc::reclaim;
namespace simt = gpumalloc::simt;

constexpr unsigned blocks = 32;
constexpr unsigned block = 256;
constexpr unsigned steps = 4096;
constexpr unsigned slot_count = 1024;
constexpr unsigned heap_bytes = 32 << 20;

struct Record {
  unsigned slot;
};

struct Tally {
  unsigned nulls;
  unsigned bad_reads;
};

__global__ void update(Turnstile::Handle heap, reclaim::Domain domain, Record** slots,
                       Tally* tally) {
  __shared__ reclaim::Limbo limbo;
  auto debr = reclaim::over(heap, domain);
  debr.enter(limbo);
  for (unsigned step = 0; step < steps; ++step) {
    const unsigned slot = (blockIdx.x * blockDim.x + threadIdx.x + step * 7) % slot_count;
    const Record* seen = simt::load<simt::acquire>(slots + slot);

    if (auto* fresh = static_cast<Record*>(debr.malloc(sizeof(Record)))) {
      fresh->slot = slot;
      debr.free(simt::exchange<simt::acq_rel>(slots + slot, fresh));
    } else {
      atomicAdd(&tally->nulls, 1);
    }

    // Somebody has retired it by now, and it is intact all the same.
    if (seen != nullptr && seen->slot != slot) atomicAdd(&tally->bad_reads, 1);
    debr.checkpoint();  // No thread of this block holds a record here.
  }
  debr.leave();
}

int main() try {
  simt::GpuMemory memory;
  const Turnstile heap(memory, {.bytes = heap_bytes});
  const reclaim::Reclaimer reclaimer(memory, /*bag_limit=*/4 * block);
  simt::Buffer<Record*> slots(memory, slot_count);
  simt::Buffer<Tally> tally(memory, 1);
  slots.zero();
  tally.zero();

  update<<<blocks, block>>>(heap.handle(), reclaimer.domain(), slots.data(), tally.data());
  simt::gpu::check(cudaGetLastError(), "launching update");
  const Tally found = memory.read(tally.data());

  std::printf("%zu MiB of records from a heap of %u MiB, with %u nulls and %u bad reads\n",
              gpumalloc::granule_bytes * blocks * block * steps >> 20, heap_bytes >> 20,
              found.nulls, found.bad_reads);
  return found.nulls == 0 && found.bad_reads == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "versions: %s\n", error.what());
  return 2;
}
