// Stands for your allocator: plain CUDA that knows nothing of the benchmark, takes its own memory,
// and keeps its state in globals. A cursor goes round a ring of slots, and a block is a run of
// them.
#pragma once

#include <cstddef>

namespace slots {

constexpr std::size_t slot_bytes = 256;
constexpr std::size_t largest_block = std::size_t{1} << 20;

struct Pool {
  char* memory;
  unsigned* runs;  // For each slot, the length of the run that holds it, or zero.
  std::size_t count;
};

__device__ Pool pool;
__device__ unsigned long long cursor;

cudaError_t create(std::size_t bytes, Pool* made) {
  made->count = bytes / (slot_bytes + sizeof(unsigned)) / 64 * 64;
  if (const cudaError_t status = cudaMalloc(&made->memory, bytes)) return status;
  made->runs = reinterpret_cast<unsigned*>(made->memory + made->count * slot_bytes);
  if (const cudaError_t status = cudaMemset(made->runs, 0, made->count * sizeof(unsigned))) {
    return status;
  }
  return cudaMemcpyToSymbol(pool, made, sizeof(Pool));
}

__device__ void release(std::size_t first, unsigned length) {
  for (unsigned slot = 0; slot < length; ++slot) atomicExch(pool.runs + first + slot, 0);
}

// Gives up after 64 tries, so a crowded ring may give null while it still has room.
__device__ void* take(std::size_t size) {
  const auto length = static_cast<unsigned>((size + slot_bytes - 1) / slot_bytes);
  for (int tries = 0; tries < 64; ++tries) {
    const std::size_t first = atomicAdd(&cursor, length) % pool.count;
    if (first + length > pool.count) continue;
    unsigned held = 0;
    while (held < length && atomicCAS(pool.runs + first + held, 0, length) == 0) ++held;
    if (held == length) {
      __threadfence();
      return pool.memory + first * slot_bytes;
    }
    release(first, held);
  }
  return nullptr;
}

__device__ void give_back(void* block) {
  const std::size_t first = (static_cast<char*>(block) - pool.memory) / slot_bytes;
  __threadfence();
  release(first, atomicAdd(pool.runs + first, 0));
}

}  // namespace slots
