#pragma once

#include <cstddef>
#include <cstdint>

#include "allocators/bump/counter.hpp"
#include "allocators/size_classes.hpp"
#include "simt/atomic.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::bump {

using Classes = SizeClasses<2>;

/// The bump counter with free lists in front of it. Each class's list is cut into shards, lock-free
/// stacks, because thousands of threads cannot share one compare-and-swap. A block goes back to the
/// shard that took it, where the same demand is likely to come again. It never changes class.
struct FreeLists {
  struct Header {
    std::uint64_t link;
    std::uint64_t list;
  };
  static_assert(sizeof(Header) == granule_bytes);

  Counter counter;
  std::uint64_t* heads;  ///< By class, then shard.
  std::uint32_t shards;  ///< A power of two.

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    if (size - 1 >= counter.capacity) return nullptr;
    const unsigned size_class = Classes::of(size);
    const std::uint64_t first_list = std::uint64_t{size_class} * shards;
    const std::uint64_t home = simt::thread_index() & (shards - 1);

    Header* header = pop(first_list + home);
    if (header == nullptr) {
      header = static_cast<Header*>(counter.malloc(sizeof(Header) + Classes::bytes(size_class)));
    }
    for (std::uint32_t step = 1; header == nullptr && step < shards; ++step) {
      header = pop(first_list + (home ^ step));
    }
    if (header == nullptr) return nullptr;
    simt::store(&header->list, first_list + home);
    return header + 1;
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    Header* header = header_of(block);
    const auto number = static_cast<std::uint64_t>(static_cast<Header*>(block) - granules());
    // Atomic, so that it cannot come from a line that was cached in the block's earlier life.
    std::uint64_t* head = heads + simt::load(&header->list);
    for (std::uint64_t seen = simt::load(head), expected = ~seen; seen != expected;) {
      expected = seen;
      simt::store(&header->link, expected & number_mask);
      // Release: the link, and the old owner's writes, come before the pop that finds them.
      seen = simt::compare_and_swap<simt::release>(head, expected, successor(expected, number));
    }
  }

  /// A reclaimer may use the header's link from a block's malloc to its free.
  SIMT_FN static std::uint64_t* take_link(void* block, std::uint32_t /*place*/) {
    return &header_of(block)->link;
  }

  SIMT_FN static void* return_link(std::uint64_t* link) {
    return reinterpret_cast<Header*>(link) + 1;
  }

  /// All that the counter has handed out, less what is in the lists.
  [[nodiscard]] SIMT_FN std::int64_t live_bytes() const {
    const std::uint64_t used = *counter.used;
    const std::uint64_t lists = std::uint64_t{Classes::of(counter.capacity) + 1} * shards;
    std::uint64_t listed = 0;
    for (std::uint64_t list = simt::thread_index(); list < lists; list += simt::thread_count()) {
      const std::uint64_t bytes =
          sizeof(Header) + Classes::bytes(static_cast<unsigned>(list / shards));
      // Bounded, since a block that was freed twice makes a loop.
      for (std::uint64_t number = heads[list] & number_mask; number != 0 && listed <= used;
           number = granules()[number - 1].link) {
        listed += bytes;
      }
    }
    return static_cast<std::int64_t>((simt::thread_index() == 0 ? used : 0) - listed);
  }

  [[nodiscard]] SIMT_FN bool running_low() const {
    return simt::load(counter.used) > counter.capacity / 2;
  }

 private:
  // A head is a block's granule number, 0 for none, under a version that defeats ABA.
  static constexpr std::uint64_t number_mask = (std::uint64_t{1} << 36) - 1;

  SIMT_FN static std::uint64_t successor(std::uint64_t head, std::uint64_t number) {
    return ((head | number_mask) + 1) | (number & number_mask);
  }

  /// By way of an integer: from a typed pointer, nvcc 13.0 may stop with "Broken function found".
  SIMT_FN static Header* header_of(void* block) {
    return static_cast<Header*>(
        simt::device_pointer(reinterpret_cast<std::uintptr_t>(block) - sizeof(Header)));
  }

  [[nodiscard]] SIMT_FN Header* granules() const { return reinterpret_cast<Header*>(counter.base); }

  [[nodiscard]] SIMT_FN Header* pop(std::uint64_t list) const {
    std::uint64_t* head = heads + list;
    for (std::uint64_t seen = simt::load<simt::acquire>(head); (seen & number_mask) != 0;) {
      Header* header = granules() + (seen & number_mask) - 1;
      // If another thread took the block, this link is garbage, and the version has changed.
      const std::uint64_t next = successor(seen, simt::load(&header->link));
      const std::uint64_t expected = seen;
      seen = simt::compare_and_swap<simt::acquire>(head, expected, next);
      if (seen == expected) return header;
    }
    return nullptr;
  }
};

}  // namespace gpumalloc::bump
