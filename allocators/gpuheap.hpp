#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "allocators/arena.hpp"
#include "allocators/concepts.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"

namespace gpumalloc {

/// The design of HIP's early device heap: 64-byte pages with a flag each, and an equal partition
/// for every requester, searched from its start for the first run that fits.
class GpuHeap {
 public:
  static constexpr AllocatorInfo info{
      .name = "gpuheap",
      .description = "HIP's early heap: flagged 64 B pages, an equal partition for each requester",
      .origin = origin::reimplementation,
      .runs_on_cpu = true,
  };

  static constexpr std::size_t page_bytes = 64;

  struct Handle {
    enum Flag : std::uint32_t { vacant, continued, last };  // NOLINT(performance-enum-size): atomic

    std::byte* pages;
    std::uint32_t* flags;
    std::uint32_t* locks;  ///< By partition, which more threads than planned may share.
    std::uint64_t partitions;
    std::uint64_t partition_pages;
    std::uint64_t requester = unnamed_requester;

    SIMT_FN void set_requester(std::uint64_t number) { requester = number; }

    [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
      if (size - 1 >= partition_pages * page_bytes) return nullptr;
      std::uint64_t partition = requester != unnamed_requester ? requester : simt::thread_index();
      if (partition >= partitions) partition %= partitions;

      // The lock's acquire and release show each holder the flags that the last one set.
      while (simt::exchange<simt::acquire>(locks + partition, 1) != 0) {
        simt::pause_on(locks + partition, 1U, "a gpuheap partition's lock");
      }
      void* block = claim_run(partition * partition_pages, simt::divide_up(size, page_bytes));
      // Also an acquire, for the frees whose cleared flags the search saw.
      simt::fence<simt::acq_rel>();
      simt::store(locks + partition, 0);
      return block;
    }

    /// Ignores a pointer that does not start a live block.
    SIMT_FN void free(void* block) const {
      const std::uint64_t offset =
          reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(pages);
      std::uint64_t page = offset / page_bytes;
      if (offset % page_bytes != 0 || page >= partitions * partition_pages) return;
      if (page > 0 && simt::load(flags + page - 1) == continued) return;

      // The owner's writes must land before any page is seen to be free.
      simt::fence<simt::release>();
      for (std::uint32_t flag = continued; flag == continued; ++page) {
        flag = simt::load(flags + page);
        if (flag != vacant) simt::store(flags + page, vacant);
      }
    }

    [[nodiscard]] SIMT_FN std::int64_t live_bytes() const {
      const std::uint64_t stride = simt::thread_count();
      std::int64_t bytes = 0;
      for (std::uint64_t page = simt::thread_index(); page < partitions * partition_pages;
           page += stride) {
        if (flags[page] != vacant) bytes += std::int64_t{page_bytes};
      }
      return bytes;
    }

   private:
    [[nodiscard]] SIMT_FN void* claim_run(std::uint64_t first, std::uint64_t wanted) const {
      std::uint64_t start = first;
      for (std::uint64_t page = first; start + wanted <= first + partition_pages; ++page) {
        if (simt::load(flags + page) != vacant) {
          start = page + 1;
        } else if (page + 1 == start + wanted) {
          for (std::uint64_t at = start; at < page; ++at) simt::store(flags + at, continued);
          simt::store(flags + page, last);
          return pages + start * page_bytes;
        }
      }
      return nullptr;
    }
  };

  GpuHeap(simt::Memory& memory, const HeapConfig& config)
      : arena_(memory, checked_heap_bytes(info, config)), handle_(lay_out(config)) {}

  [[nodiscard]] Handle handle() const { return handle_; }
  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }
  [[nodiscard]] std::size_t metadata_bytes() const { return arena_.taken(); }

 private:
  Handle lay_out(const HeapConfig& config) {
    constexpr std::size_t word = sizeof(std::uint32_t);
    const std::size_t usable = config.bytes - 2 * simt::Memory::alignment;
    const std::uint64_t partitions =
        std::clamp<std::uint64_t>(config.requesters, 1, usable / (page_bytes + 2 * word));
    const std::uint64_t partition_pages = (usable / partitions - word) / (page_bytes + word);
    auto* locks = arena_.take<std::uint32_t>(partitions);
    auto* flags = arena_.take<std::uint32_t>(partitions * partition_pages);
    return {blocks().data(), flags, locks, partitions, partition_pages};
  }

  Arena arena_;
  Handle handle_;
};

}  // namespace gpumalloc
