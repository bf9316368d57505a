#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/concepts.hpp"
#include "simt/atomic.hpp"
#include "simt/bits.hpp"

// What kernels use to check blocks, and to tell the host what they found.
namespace gpumalloc::bench {

struct Block {
  std::byte* start = nullptr;
  std::size_t size = 0;
};

enum class Flaw : std::uint8_t { none, misaligned, out_of_bounds, overwritten, unordered };

struct Findings {
  std::uint64_t failed_requests = 0;
  std::uint64_t unserved_threads = 0;
  std::uint32_t flaws = 0;
  Flaw first_flaw = Flaw::none;
  std::uint64_t owner = 0;  ///< The first bad block's number, as its workload counts them.
  Block block;
  /// Never read: it keeps a kernel's arithmetic from being dropped.
  std::uint32_t work_result = 0;

  SIMT_FN void add_flaw(Flaw flaw, std::uint64_t number, Block bad) {
    if (simt::exchange(&flaws, 1) != 0) return;
    first_flaw = flaw;
    owner = number;
    block = bad;
  }
};

/// Collects a request's block, and counts a null against the thread and against the call.
template <class Client, class Request>
SIMT_FN void* get_counting_nulls(Client& client, Request request, std::size_t size,
                                 Findings* findings) {
  void* block = client.get(request);
  if (block == nullptr) {
    if (size != 0) simt::fetch_add(&findings->unserved_threads, 1);
    if (request.failed) simt::fetch_add(&findings->failed_requests, 1);
  }
  return block;
}

/// Where blocks may lie.
struct Bounds {
  struct Gap {
    std::uintptr_t start;
    std::uintptr_t end;
  };

  /// From the first address range to the end of the last.
  std::uintptr_t start = 0;
  std::size_t size = 0;
  /// Larger blocks may lie wholly elsewhere, in the built-in heap.
  std::size_t elsewhere_above = unlimited;
  /// What lies between the ranges, in device memory.
  const Gap* gaps = nullptr;
  std::size_t gap_count = 0;

  [[nodiscard]] SIMT_FN Flaw inspect(Block block) const {
    const auto address = reinterpret_cast<std::uintptr_t>(block.start);
    if (address % granule_bytes != 0) return Flaw::misaligned;
    const std::uintptr_t end = address + block.size;
    bool inside = block.size <= size && address - start <= size - block.size;
    bool outside = address >= start + size || end <= start;
    SIMT_ROLLED
    for (std::size_t index = 0; index < gap_count; ++index) {
      inside = inside && (address >= gaps[index].end || end <= gaps[index].start);
      outside = outside || (address >= gaps[index].start && end <= gaps[index].end);
    }
    return inside || (outside && block.size > elsewhere_above) ? Flaw::none : Flaw::out_of_bounds;
  }
};

/// Null in place of a block that is not safe to touch, which is reported as `owner`'s.
template <class Client>
SIMT_FN void* get_safe_block(Client& client, std::size_t size, std::uint64_t owner,
                             const Bounds& bounds, Findings* findings) {
  const Block block{
      static_cast<std::byte*>(get_counting_nulls(client, client.post(size), size, findings)), size};
  const Flaw flaw = block.start != nullptr ? bounds.inspect(block) : Flaw::none;
  if (flaw == Flaw::none) return block.start;
  findings->add_flaw(flaw, owner, block);
  return nullptr;
}

/// Contents that differ from block to block and along each block, so that of two blocks that
/// overlap, at least one fails to read back. Several threads may share a block, each taking the
/// granules `first`, `first + step` and so on.
class Pattern {
 public:
  SIMT_FN explicit Pattern(std::uint64_t tag)
      : tag_(simt::scramble(static_cast<std::uint32_t>(tag)) + (tag >> 32) * odd_multiplier) {}

  SIMT_FN void write(Block block, std::size_t first = 0, std::size_t step = 1) const {
    const std::size_t whole = block.size / granule_bytes;
    std::size_t index = first;
    for (; index < whole; index += step) reinterpret_cast<Granule*>(block.start)[index] = at(index);
    if (index != whole) return;
    for (std::size_t byte = whole * granule_bytes; byte < block.size; ++byte) {
      block.start[byte] = byte_at(byte);
    }
  }

  [[nodiscard]] SIMT_FN bool matches(Block block, std::size_t first = 0,
                                     std::size_t step = 1) const {
    const std::size_t whole = block.size / granule_bytes;
    std::uint64_t difference = 0;
    std::size_t index = first;
    for (; index < whole; index += step) {
      const Granule found = reinterpret_cast<const Granule*>(block.start)[index];
      difference |= (found.low ^ at(index).low) | (found.high ^ at(index).high);
    }
    for (std::size_t byte = index * granule_bytes; index == whole && byte < block.size; ++byte) {
      difference |= block.start[byte] != byte_at(byte) ? 1 : 0;
    }
    return difference == 0;
  }

 private:
  static constexpr std::uint64_t odd_multiplier = 0x9e3779b97f4a7c15;

  struct alignas(granule_bytes) Granule {
    std::uint64_t low;
    std::uint64_t high;
  };

  [[nodiscard]] SIMT_FN Granule at(std::size_t index) const {
    return {tag_ + index * odd_multiplier, ~tag_};
  }

  [[nodiscard]] SIMT_FN std::byte byte_at(std::size_t offset) const {
    const Granule granule = at(offset / granule_bytes);
    return static_cast<std::byte>((offset % granule_bytes < 8 ? granule.low : granule.high) >>
                                  offset % 8 * 8);
  }

  std::uint64_t tag_;
};

// For untimed kernels that every backend compiles, in which a copy of the pattern's loops at each
// use would only lengthen the build. Relocatable code needs those copies: there a function is
// compiled without its callers' limit on registers, and exceeds it.
#ifdef __CUDACC_RDC__
#define GPUMALLOC_ONCE SIMT_FN
#else
#define GPUMALLOC_ONCE SIMT_RARE
#endif
GPUMALLOC_ONCE void write_pattern(std::uint64_t tag, Block block) { Pattern(tag).write(block); }
GPUMALLOC_ONCE bool holds_pattern(std::uint64_t tag, Block block) {
  return Pattern(tag).matches(block);
}
#undef GPUMALLOC_ONCE

}  // namespace gpumalloc::bench
