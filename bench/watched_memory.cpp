#include "bench/watched_memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "bench/checker.hpp"

namespace gpumalloc::bench {
namespace {

constexpr std::size_t guard_bytes = std::size_t{64} << 10;
constexpr unsigned char guard_value = 0xd7;

}  // namespace

void* WatchedMemory::allocate(std::size_t bytes) {
  auto* start = static_cast<std::byte*>(upstream_.allocate(bytes + 2 * guard_bytes)) + guard_bytes;
  allocations_[start] = bytes;
  fill(start - guard_bytes, guard_value, guard_bytes);
  fill(start + bytes, guard_value, guard_bytes);
  if (dirt_) fill(start, *dirt_, bytes);
  return start;
}

void WatchedMemory::release(void* pointer) noexcept {
  auto* start = static_cast<std::byte*>(pointer);
  if (allocations_.erase(start) != 0) upstream_.release(start - guard_bytes);
}

void WatchedMemory::fill(void* target, unsigned char value, std::size_t bytes) {
  upstream_.fill(target, value, bytes);
}

void WatchedMemory::upload(void* target, const void* source, std::size_t bytes) {
  upstream_.upload(target, source, bytes);
}

void WatchedMemory::download(void* target, const void* source, std::size_t bytes) {
  upstream_.download(target, source, bytes);
}

std::size_t WatchedMemory::reserve_builtin_heap(std::size_t bytes) {
  return builtin_heap_ = upstream_.reserve_builtin_heap(bytes);
}

std::size_t WatchedMemory::footprint() const {
  std::size_t total = builtin_heap_;
  for (const auto& [start, bytes] : allocations_) total += bytes;
  return total;
}

void WatchedMemory::check_guards() const {
  std::vector<unsigned char> guard(guard_bytes);
  for (const auto& [start, bytes] : allocations_) {
    for (const std::byte* band : {start - guard_bytes, start + bytes}) {
      upstream_.download(guard.data(), band, guard_bytes);
      const auto bad = std::ranges::find_if(guard, [](auto value) { return value != guard_value; });
      if (bad == guard.end()) continue;
      throw CheckFailed(fmt::format("something wrote outside the heap's {} B, at offset {}", bytes,
                                    band - start + (bad - guard.begin())));
    }
  }
}

}  // namespace gpumalloc::bench
