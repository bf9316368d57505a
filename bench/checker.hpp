#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>

#include "bench/findings.hpp"
#include "simt/device.hpp"

namespace gpumalloc::bench {

/// An allocator broke a rule. The message names the first bad block.
struct CheckFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that was freed did not come back.
struct Leaked : CheckFailed {
  using CheckFailed::CheckFailed;
};

/// Live blocks, in device memory. Null pointers are passed over.
struct BlockList {
  void* const* pointers = nullptr;
  const std::size_t* sizes = nullptr;
  std::uint64_t count = 0;
  std::size_t largest = 0;  ///< Only decides how many threads share a block.
};

/// A copy on the device of a list that the host keeps.
class UploadedBlocks {
 public:
  UploadedBlocks(simt::Memory& memory, std::span<void* const> starts,
                 std::span<const std::size_t> sizes)
      : starts_(memory, starts),
        sizes_(memory, sizes),
        largest_(sizes.empty() ? 0 : std::ranges::max(sizes)) {}

  [[nodiscard]] BlockList list() const {
    return {starts_.data(), sizes_.data(), starts_.size(), largest_};
  }

 private:
  simt::Buffer<void*> starts_;
  simt::Buffer<std::size_t> sizes_;
  std::size_t largest_;
};

/// Checks alignment, bounds, overlap and contents, and throws CheckFailed.
class Checker {
 public:
  /// Without `judges`, it does all the same work and ignores what it finds. That leaves the caches
  /// as warm for the floor as they are for the backends that it is compared with.
  Checker(simt::Device& device, Bounds bounds, bool judges = true);

  [[nodiscard]] Bounds bounds() const { return bounds_; }
  /// For kernels that check as they go.
  [[nodiscard]] Findings* findings() const { return findings_.data(); }
  /// Returns what kernels have counted since the last call, unless they found a flaw.
  Findings collect();
  /// Only looks for such a flaw.
  void raise_flaws() { judge(nullptr); }

  /// Checks where the blocks lie, then writes every byte of each and reads all of them back.
  void stamp(const BlockList& blocks);
  /// Checks that the blocks still hold the last stamp. Each must be at the same place in the list.
  void recheck(const BlockList& blocks);

 private:
  void run(const simt::Kernel& kernel, const BlockList& blocks, std::uint64_t threads_per_block);
  Findings judge(const BlockList* blocks);

  simt::Device& device_;
  Bounds bounds_;
  bool judges_;
  simt::Buffer<Findings> findings_;
  std::uint64_t stamps_ = 0;
};

}  // namespace gpumalloc::bench
