// cmake --preset default -DGPUMALLOC_EXTRA_ALLOCATORS=examples/adapter/adapter.cuh
#include "allocators/adapter.hpp"
#include "slots.cuh"

struct Slots {
  static constexpr gpumalloc::AllocatorInfo info{
      .name = "slots",
      .description = "the example adapter: runs of slots in a ring",
      .largest_request = slots::largest_block,
      .revision = "1.0",
  };

  struct Handle {
    __device__ void* malloc(std::size_t size) const { return slots::take(size); }
    __device__ void free(void* block) const { slots::give_back(block); }
  };

  explicit Slots(std::size_t bytes) { gpumalloc::check_cuda(slots::create(bytes, &pool)); }
  Handle handle() const { return {}; }
  gpumalloc::AddressRanges address_ranges() const {
    return {{pool.memory, pool.count * slots::slot_bytes}};
  }

  slots::Pool pool;
};

GPUMALLOC_ADAPTERS(Slots);
