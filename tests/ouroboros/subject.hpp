#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "allocators/ouroboros/chunk_pool.hpp"
#include "allocators/ouroboros/ring.hpp"
#include "conformance/probe.hpp"

namespace gpumalloc::test {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;
using Sizes = std::vector<std::size_t>;

/// Every thread replaces one of its blocks, `turns` times, and frees them at the end.
struct Laps {
  unsigned turns;
  unsigned blocks;  ///< For each thread; at most `most_blocks`.
  std::size_t smallest;
  unsigned classes;
  unsigned served = 0;
  unsigned overwritten = 0;

  static constexpr unsigned most_blocks = 8;
};

/// A backend, with a view of its insides while no kernel runs on the CPU executor.
struct Variant {
  bench::Backend backend;
  bool queues_chunks;
  std::uint32_t segment_slots;  ///< Zero for static storage.
  /// How many chunks hold pages.
  std::size_t (*page_chunks)(const bench::Heap&);
  ouroboros::Ticket (*front)(const bench::Heap&, unsigned size_class);
  /// Moves a new heap's queues to a ticket that starts a segment.
  void (*start_at)(const bench::Heap&, ouroboros::Ticket);
  void (*run_laps)(const bench::Heap&, simt::Device&, simt::Shape, Laps&);
};

/// The six that are released, and the four virtualized ones again with very short segments.
const std::vector<Variant>& variants();

class VariantTest : public testing::TestWithParam<const Variant*> {
 public:
  template <class Predicate>
  static auto those(Predicate wanted) {
    std::vector<const Variant*> chosen;
    for (const Variant& each : variants()) {
      if (wanted(each)) chosen.push_back(&each);
    }
    return testing::ValuesIn(chosen);
  }

  static auto all() {
    return those([](const Variant&) { return true; });
  }

  static std::string name(const testing::TestParamInfo<const Variant*>& info) {
    std::string text(info.param->backend.info.name);
    std::ranges::replace(text, '-', '_');
    return text;
  }

 protected:
  static const Variant& variant() { return *GetParam(); }
  simt::Device& device() { return *device_; }
  const bench::Heap& heap() { return probe_->guarded_heap().heap(); }

  /// The probe throws on any overlap, misalignment or write outside the heap.
  conformance::Probe& open(std::size_t bytes, std::uint64_t seed = 1, unsigned char dirt = 0xa5) {
    probe_.reset();
    context_.emplace(bench::CheckContext{registry_, variant().backend, *device_, seed, observer_});
    return probe_.emplace(*context_, HeapConfig{bytes}, dirt);
  }

  /// Frees everything, and takes all that there is of `smallest` and larger pages, largest first.
  /// Then every chunk of pages must be in use, to the last byte.
  void expect_no_page_lost(std::size_t smallest) {
    const simt::Shape shape{{1}, {64}};
    probe_->free_all(shape);
    for (std::size_t size = ouroboros::payload_bytes; size >= smallest; size /= 2) {
      while (probe_->allocate(Sizes(128, size), shape) == 128) {
      }
    }
    std::size_t held = 0;
    for (const bench::Block& block : probe_->live()) held += block.size;
    EXPECT_EQ(held, variant().page_chunks(heap()) * ouroboros::payload_bytes);
  }

 private:
  std::unique_ptr<simt::Device> device_ = simt::open_cpu();
  bench::Registry registry_;
  bench::Observer observer_;
  std::optional<bench::CheckContext> context_;
  std::optional<conformance::Probe> probe_;
};

}  // namespace gpumalloc::test
