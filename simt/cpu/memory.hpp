#pragma once

#include <cstddef>
#include <map>

#include "simt/memory.hpp"

namespace gpumalloc::simt::cpu {

/// Each allocation is its own mapping, so untouched pages cost nothing and a use after release
/// faults.
class HostMemory final : public Memory {
 public:
  HostMemory() = default;
  HostMemory(const HostMemory&) = delete;
  HostMemory& operator=(const HostMemory&) = delete;
  ~HostMemory() override;

  void* allocate(std::size_t bytes) override;
  void release(void* pointer) noexcept override;
  void fill(void* target, unsigned char value, std::size_t bytes) override;
  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  /// Frees whatever is left in the built-in heap.
  std::size_t reserve_builtin_heap(std::size_t bytes) override;

 private:
  std::map<void*, std::size_t> mappings_;
};

}  // namespace gpumalloc::simt::cpu
