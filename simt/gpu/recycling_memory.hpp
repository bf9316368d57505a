#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <thread>

#include "simt/gpu/memory.hpp"

namespace gpumalloc::simt::gpu {

/// Keeps large blocks for the next case, since the driver clears freed memory in the background. On
/// an H100 that takes 20 ms for 8 GiB, and slows the kernels of that time by up to a sixth.
class RecyclingMemory final : public GpuMemory {
 public:
  using GpuMemory::GpuMemory;
  RecyclingMemory(const RecyclingMemory&) = delete;
  RecyclingMemory& operator=(const RecyclingMemory&) = delete;
  ~RecyclingMemory() override {
    for (const auto& block : blocks_) GpuMemory::release(block.first);
  }

  void* allocate(std::size_t bytes) override {
    if (bytes < least_kept) return GpuMemory::allocate(bytes);
    for (auto& [pointer, block] : blocks_) {
      if (!block.is_spare || block.bytes < bytes || block.bytes - bytes > bytes / 8) continue;
      block.is_spare = false;
      // So that the time to make a heap does not depend on the case before.
      std::this_thread::sleep_for(block.time_to_allocate);
      return pointer;
    }
    release_spares(0);
    const auto start = std::chrono::steady_clock::now();
    void* pointer = GpuMemory::allocate(bytes);
    blocks_[pointer] = {bytes, std::chrono::steady_clock::now() - start};
    return pointer;
  }

  void release(void* pointer) noexcept override {
    const auto block = blocks_.find(pointer);
    if (block == blocks_.end()) return GpuMemory::release(pointer);
    block->second.is_spare = true;
  }

  /// But for one of `wanted` bytes, or a little more.
  void release_spares(std::size_t wanted) {
    std::size_t bytes = 0;
    std::erase_if(blocks_, [&](const auto& block) {
      if (!block.second.is_spare || block.second.bytes - wanted < least_kept / 64) return false;
      GpuMemory::release(block.first);
      bytes += block.second.bytes;
      return true;
    });
    // Nothing says when the driver has finished. This allows it a quarter of an H100's speed.
    constexpr std::size_t bytes_per_microsecond = 100'000;
    std::this_thread::sleep_for(std::chrono::microseconds(bytes / bytes_per_microsecond));
  }

 private:
  static constexpr std::size_t least_kept = std::size_t{64} << 20;

  struct Block {
    std::size_t bytes = 0;
    std::chrono::nanoseconds time_to_allocate{};
    bool is_spare = false;
  };

  std::map<void*, Block> blocks_;
};

}  // namespace gpumalloc::simt::gpu
