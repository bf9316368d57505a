#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "allocators/arena.hpp"
#include "allocators/ouroboros/handle.hpp"

namespace gpumalloc::ouroboros {

constexpr AllocatorInfo describe(std::string_view name, std::string_view description) {
  return {.name = name,
          .description = description,
          .origin = origin::reimplementation,
          .runs_on_cpu = true,
          .builtin_heap_above = payload_bytes};
}

/// The host's side of every variant. `Variant` derives from it, and declares `info` and a `Handle`
/// of its own, which gives kernels the variant's name.
template <class Variant, template <class> class Queue, class Storage>
class Heap {
 public:
  using HandleBase = BasicHandle<Queue, Storage>;

  /// The built-in heap gets a sixteenth of the budget.
  // NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): the variants inherit it.
  Heap(simt::Memory& memory, const HeapConfig& config)
      : fallback_bytes_(checked_heap_bytes(Variant::info, config) / 16),
        arena_(memory, config.bytes - fallback_bytes_),
        classes_(arena_.take<SizeClass<Storage>>(class_count)),
        chunks_taken_(arena_.take<std::uint64_t>(1)),
        fallbacks_(arena_.take<Fallbacks>(1)),
        layout_(arena_, demand(pool().capacity), config.bytes) {
    layout_.start(memory, pool());
    for (unsigned size_class = 0; size_class < class_count; ++size_class) {
      const std::size_t most_pages =
          std::min<std::size_t>(layout_.most_entries(size_class) * pages_per_entry(size_class),
                                BulkSemaphore::largest_count);
      memory.write(classes_ + size_class,
                   {layout_.storage(size_class), static_cast<std::uint32_t>(most_pages)});
    }
    memory.reserve_builtin_heap(fallback_bytes_);
  }

  [[nodiscard]] auto handle() const {
    return typename Variant::Handle{{pool(), classes_, fallbacks_, fallback_bytes_}};
  }

  [[nodiscard]] std::span<std::byte> blocks() const { return arena_.rest(); }

  /// While no kernel runs. With the segments that queues hold now, but without the spare ones or
  /// the 128-byte header of each chunk of pages.
  [[nodiscard]] std::size_t metadata_bytes() const {
    return arena_.taken() + layout_.chunks_in_use(arena_.memory()) * sizeof(Chunk);
  }

  [[nodiscard]] std::uint64_t fallback_requests() const {
    return arena_.memory().read(fallbacks_).requests;
  }

  [[nodiscard]] static std::vector<std::size_t> class_edges() {
    std::vector<std::size_t> edges;
    edges.reserve(class_count);
    for (unsigned size_class = 0; size_class < class_count; ++size_class) {
      edges.push_back(page_bytes(size_class));
    }
    return edges;
  }

 private:
  static std::size_t pages_per_entry(unsigned size_class) {
    return pages_per_chunk(size_class) / Queue<Storage>::entries_per_chunk(size_class);
  }

  static Demand demand(std::size_t chunks) {
    Demand entries{};
    for (unsigned size_class = 0; size_class < class_count; ++size_class) {
      entries.at(size_class) = chunks * Queue<Storage>::entries_per_chunk(size_class);
    }
    return entries;
  }

  /// What the arena has left.
  [[nodiscard]] ChunkPool pool() const {
    const auto chunks =
        std::min<std::size_t>(blocks().size() / sizeof(Chunk), ChunkPool::most_chunks);
    return {reinterpret_cast<Chunk*>(blocks().data()), chunks_taken_,
            static_cast<std::uint32_t>(chunks)};
  }

  std::size_t fallback_bytes_;
  Arena arena_;
  SizeClass<Storage>* classes_;
  std::uint64_t* chunks_taken_;
  Fallbacks* fallbacks_;
  typename Storage::Layout layout_;
};

}  // namespace gpumalloc::ouroboros
