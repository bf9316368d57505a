#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "allocators/staging/line_cache.hpp"
#include "allocators/staging/mirror.hpp"
#include "allocators/staging/private_buffers.hpp"
#include "simt/queue.hpp"
#include "workloads/staging/change.hpp"

namespace gpumalloc::testing {

using workloads::tiles::Change;
using workloads::tiles::Word;
using Words = std::vector<Word>;
using Tile = staging::Mirror<Word>;

inline constexpr std::size_t tile_words = 100;
inline constexpr std::size_t tile_bytes = tile_words * sizeof(Word);

inline Words copy_of(std::span<const Word> words) { return {words.begin(), words.end()}; }

/// Knows what is allocated, and can be made to refuse.
class Ledger final : public simt::Memory {
 public:
  explicit Ledger(simt::Memory& real) : real_(real) {}

  void* allocate(std::size_t bytes) override {
    if (is_full) throw simt::OutOfMemory("full");
    return *held.insert(real_.allocate(bytes)).first;
  }
  void release(void* pointer) noexcept override {
    held.erase(pointer);
    real_.release(pointer);
  }
  void fill(void* target, unsigned char value, std::size_t bytes) override {
    real_.fill(target, value, bytes);
  }
  void upload(void* target, const void* source, std::size_t bytes) override {
    real_.upload(target, source, bytes);
  }
  void download(void* target, const void* source, std::size_t bytes) override {
    real_.download(target, source, bytes);
  }
  std::size_t reserve_builtin_heap(std::size_t bytes) override {
    return real_.reserve_builtin_heap(bytes);
  }

  std::set<void*> held;
  bool is_full = false;

 private:
  simt::Memory& real_;
};

/// Stands for one of several devices: a store, and queues that only events keep in order.
struct Site {
  /// With no lines, it has private buffers.
  Site(simt::Device& device, std::size_t lines, std::size_t line_bytes = tile_bytes)
      : memory(device.memory()),
        uploads(simt::open_queue(device)),
        work(simt::open_queue(device)),
        downloads(simt::open_queue(device)) {
    if (lines == 0) {
      store = std::make_unique<staging::PrivateBuffers>(memory, *downloads);
    } else {
      store = std::make_unique<staging::LineCache>(memory, *downloads,
                                                   staging::CacheConfig{lines, line_bytes});
    }
  }

  void prefetch(Tile& tile) const { tile.prefetch(*store, *uploads); }
  void change(Tile& tile, Change change) const { apply(tile.write(*store, *work), change, *work); }

  static void apply(const staging::Lease<Word>& lease, Change change, simt::Queue& queue) {
    queue.launch(workloads::tiles::change_kernel(), {{1}, {2}},
                 workloads::tiles::Job{lease.data(), lease.size(), change});
  }

  /// What a kernel would see. The mirror does not learn of this copy.
  Words look(Tile& tile) const {
    Words seen(tile.size());
    work->download(seen.data(), tile.read(*store, *work).data(), seen.size() * sizeof(Word));
    work->synchronize();
    return seen;
  }

  [[nodiscard]] std::size_t tiles_up() const {
    return (uploads->bytes_to_device() + work->bytes_to_device()) / tile_bytes;
  }
  [[nodiscard]] std::size_t tiles_down() const { return downloads->bytes_to_host() / tile_bytes; }

  Ledger memory;
  std::unique_ptr<simt::Queue> uploads;
  std::unique_ptr<simt::Queue> work;
  std::unique_ptr<simt::Queue> downloads;
  std::unique_ptr<staging::Store> store;
};

}  // namespace gpumalloc::testing
