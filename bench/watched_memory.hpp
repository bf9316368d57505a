#pragma once

#include <cstddef>
#include <map>
#include <optional>

#include "simt/memory.hpp"

namespace gpumalloc::bench {

/// The memory that a backend is given: counted, between guard bands, and dirty if asked.
class WatchedMemory final : public simt::Memory {
 public:
  WatchedMemory(simt::Memory& upstream, std::optional<unsigned char> dirt)
      : upstream_(upstream), dirt_(dirt) {}

  void* allocate(std::size_t bytes) override;
  void release(void* pointer) noexcept override;
  void fill(void* target, unsigned char value, std::size_t bytes) override;
  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  std::size_t reserve_builtin_heap(std::size_t bytes) override;

  /// What the backend holds, with the built-in heap at the size that was granted.
  [[nodiscard]] std::size_t footprint() const;
  /// Throws CheckFailed if anything wrote just before or after an allocation.
  void check_guards() const;

 private:
  simt::Memory& upstream_;
  std::optional<unsigned char> dirt_;
  std::map<std::byte*, std::size_t> allocations_;
  std::size_t builtin_heap_ = 0;
};

}  // namespace gpumalloc::bench
