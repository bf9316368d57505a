#include "simt/cpu/memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "simt/bits.hpp"
#include "simt/cpu/runtime.hpp"
#include "simt/error.hpp"

namespace gpumalloc::simt::cpu {
namespace {

struct BuiltinHeap {
  std::size_t budget_left = 0;
  std::unordered_map<void*, std::size_t> charges;

  void reset(std::size_t budget) {
    for (const auto& [pointer, charge] : charges) std::free(pointer);
    charges.clear();
    budget_left = budget;
  }
};

BuiltinHeap& builtin_heap() {
  static BuiltinHeap heap;
  return heap;
}

}  // namespace

HostMemory::~HostMemory() { builtin_heap().reset(0); }

void* HostMemory::allocate(std::size_t bytes) {
  const std::size_t length = std::max<std::size_t>(bytes, 1);
  void* pointer = mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pointer == MAP_FAILED) {
    throw OutOfMemory(fmt::format("cannot map {} bytes: {}", bytes, std::strerror(errno)));
  }
  mappings_[pointer] = length;
  return pointer;
}

void HostMemory::release(void* pointer) noexcept {
  const auto mapping = mappings_.extract(pointer);
  if (mapping && munmap(pointer, mapping.mapped()) != 0) std::perror("gpumalloc: munmap");
}

void HostMemory::fill(void* target, unsigned char value, std::size_t bytes) {
  std::fill_n(static_cast<unsigned char*>(target), bytes, value);
}

void HostMemory::upload(void* target, const void* source, std::size_t bytes) {
  std::copy_n(static_cast<const std::byte*>(source), bytes, static_cast<std::byte*>(target));
}

void HostMemory::download(void* target, const void* source, std::size_t bytes) {
  upload(target, source, bytes);
}

std::size_t HostMemory::reserve_builtin_heap(std::size_t bytes) {
  builtin_heap().reset(bytes);
  return bytes;
}

void* builtin_malloc(std::size_t size) {
  maybe_switch();
  BuiltinHeap& heap = builtin_heap();
  if (size == 0 || size > heap.budget_left) return nullptr;
  // The budget pays for the C library's header too.
  constexpr std::size_t granule = 16;
  const std::size_t rounded = round_up(size, granule);
  const std::size_t charge = rounded + granule;
  void* pointer = charge <= heap.budget_left ? std::aligned_alloc(granule, rounded) : nullptr;
  if (pointer != nullptr) {
    heap.budget_left -= charge;
    heap.charges[pointer] = charge;
    changed(&heap);
    if (tracks_order) note_read(&heap, acquire);
  }
  return pointer;
}

void builtin_free(void* pointer) {
  if (pointer == nullptr) return;
  maybe_switch();
  BuiltinHeap& heap = builtin_heap();
  const auto charge = heap.charges.extract(pointer);
  if (!charge) throw Error("free of a pointer that the built-in heap does not hold");
  heap.budget_left += charge.mapped();
  std::free(pointer);
  if (tracks_order) note_write(&heap, release, /*modifies=*/true);
  changed(&heap);
}

}  // namespace gpumalloc::simt::cpu
