// Each thread builds a linked list in one kernel, and another thread sums and frees it in the next.
#include <cstdio>
#include <exception>

#include "allocators/turnstile.hpp"
#include "simt/gpu/memory.hpp"

using gpumalloc::Turnstile;
namespace simt = gpumalloc::simt;

constexpr unsigned threads = 1 << 16;
constexpr unsigned block = 256;

struct Node {
  Node* next;
  unsigned value;
};

__host__ __device__ unsigned length_of(unsigned list) { return list % 20; }

__global__ void build(Turnstile::Handle heap, Node** lists) {
  const unsigned list = blockIdx.x * blockDim.x + threadIdx.x;
  Node* head = nullptr;
  for (unsigned value = 1; value <= length_of(list); ++value) {
    auto* node = static_cast<Node*>(heap.malloc(sizeof(Node)));
    if (node == nullptr) break;  // The heap is full, which the total will show.
    *node = {head, value};
    head = node;
  }
  lists[list] = head;
}

__global__ void consume(Turnstile::Handle heap, Node** lists, unsigned long long* total) {
  const unsigned list = threads - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  unsigned long long sum = 0;
  for (Node* node = lists[list]; node != nullptr;) {
    Node* next = node->next;
    sum += node->value;
    heap.free(node);
    node = next;
  }
  atomicAdd(total, sum);
}

int main() try {
  simt::GpuMemory memory;
  const Turnstile heap(memory, {.bytes = 256 << 20});
  simt::Buffer<Node*> lists(memory, threads);
  simt::Buffer<unsigned long long> total(memory, 1);
  total.zero();

  build<<<threads / block, block>>>(heap.handle(), lists.data());
  simt::gpu::check(cudaGetLastError(), "launching build");
  consume<<<threads / block, block>>>(heap.handle(), lists.data(), total.data());
  simt::gpu::check(cudaGetLastError(), "launching consume");
  const unsigned long long found = memory.read(total.data());

  unsigned long long expected = 0;
  for (unsigned list = 0; list < threads; ++list) {
    expected += length_of(list) * (length_of(list) + 1) / 2;
  }
  std::printf("%u lists sum to %llu, and should sum to %llu\n", threads, found, expected);
  return found == expected ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "lists: %s\n", error.what());
  return 2;
}
