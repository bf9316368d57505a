#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "conformance/probe.hpp"
#include "tests/support/fixtures.hpp"

// What each design does beyond the rules that `verify` checks. The probe throws on any overlap,
// misalignment or write outside the heap.
namespace gpumalloc::testing {
namespace {

using conformance::Operation;
using Sizes = std::vector<std::size_t>;

class ProbedBackend : public OnEachExecutor {
 protected:
  static constexpr std::ptrdiff_t null = -1;

  explicit ProbedBackend(std::string_view name) : name_(name) {}

  conformance::Probe& open(const HeapConfig& config) {
    probe_.reset();
    return probe_.emplace(context_.emplace(context(name_)), config);
  }

  std::byte* base() { return reinterpret_cast<std::byte*>(probe_->guarded_heap().bounds().start); }

  /// Returns the block's offset, or `null`.
  std::ptrdiff_t malloc_in(std::size_t thread, std::size_t size, simt::Shape shape) {
    void* block = perform_in(thread, {Operation::Kind::malloc, size}, shape);
    return block != nullptr ? static_cast<std::byte*>(block) - base() : null;
  }

  std::ptrdiff_t malloc_in(std::size_t thread, std::size_t size) {
    return malloc_in(thread, size, simt::cover(thread + 1));
  }

  void free_in(std::size_t thread, std::ptrdiff_t offset) {
    perform_in(thread, {Operation::Kind::free, 0, base() + offset}, simt::cover(thread + 1));
  }

 private:
  void* perform_in(std::size_t thread, Operation operation, simt::Shape shape) {
    std::vector<Operation> operations(thread);
    operations.push_back(operation);
    return probe_->perform(operations, shape).back().block;
  }

  std::string_view name_;
  std::optional<bench::CheckContext> context_;
  std::optional<conformance::Probe> probe_;
};

/// One test for each input on which HIP's heap goes wrong.
class GpuHeapTest : public ProbedBackend {
 protected:
  GpuHeapTest() : ProbedBackend("gpuheap") {}

  /// HIP's 65,536 pages of 64 B, with room for their flags and the partitions' locks.
  void open_for(std::uint64_t threads = 4096) {
    open({65536 * 68 + std::min<std::uint64_t>(threads, 65536) * 4 + 512, threads});
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(GpuHeapTest);

TEST_P(GpuHeapTest, LessThanAPageTakesOnePage) {
  open_for();
  EXPECT_EQ(malloc_in(0, 32), 0);
  EXPECT_EQ(malloc_in(0, 1), 64);
}

TEST_P(GpuHeapTest, SizesRoundUp) {
  open_for();
  EXPECT_EQ(malloc_in(0, 100), 0);
  EXPECT_EQ(malloc_in(0, 100), 128);
}

TEST_P(GpuHeapTest, EveryCoordinateIdentifiesAThread) {
  open_for();
  EXPECT_EQ(malloc_in(1, 64, {{1}, {16, 16}}), 1024);
  EXPECT_EQ(malloc_in(17, 64, {{1}, {16, 16}}), 17 * 1024);
  EXPECT_EQ(malloc_in(511, 64, {{2, 2, 2}, {4, 4, 4}}), 511 * 1024);
}

TEST_P(GpuHeapTest, AThreadSearchesItsOwnPartition) {
  open_for();
  EXPECT_EQ(malloc_in(1, 64), 1024);
  EXPECT_EQ(malloc_in(1, 64), 1088);
}

TEST_P(GpuHeapTest, AWholeRunMustBeFree) {
  open_for();
  EXPECT_EQ(malloc_in(0, 64), 0);
  EXPECT_EQ(malloc_in(0, 64), 64);
  free_in(0, 0);
  EXPECT_EQ(malloc_in(0, 128), 128);
  EXPECT_EQ(malloc_in(0, 64), 0);
}

TEST_P(GpuHeapTest, NoRunLeavesItsPartition) {
  open_for();
  EXPECT_EQ(malloc_in(1, 64), 1024);
  EXPECT_EQ(malloc_in(0, 2048), null);
  EXPECT_EQ(malloc_in(1, 1024), null);
  EXPECT_EQ(malloc_in(4095, 2048), null);
  EXPECT_EQ(malloc_in(4095, 1024), 4095 * 1024);
}

TEST_P(GpuHeapTest, AFullHeapGivesNull) {
  open_for(1);
  EXPECT_EQ(malloc_in(0, 4 * mebibyte), 0);
  EXPECT_EQ(malloc_in(0, 64), null);
}

TEST_P(GpuHeapTest, MoreThreadsThanPagesSharePartitions) {
  open_for(131072);
  EXPECT_EQ(malloc_in(2, 64), 128);
  EXPECT_EQ(malloc_in(0, 64), 0);
  EXPECT_EQ(malloc_in(65536 + 2, 64), null);
  EXPECT_EQ(malloc_in(65536 + 3, 64), 192);
}

TEST_P(GpuHeapTest, PartitionsAreWholePages) {
  open_for(1000);
  EXPECT_EQ(malloc_in(2, 64), 130 * 64);
  free_in(2, 130 * 64);
  EXPECT_EQ(malloc_in(2, 65 * 64), 130 * 64);
}

TEST_P(GpuHeapTest, PartitionsDoNotFollowTheLaunch) {
  open_for();
  EXPECT_EQ(malloc_in(2, 64, simt::cover(4096)), 2048);
  EXPECT_EQ(malloc_in(1, 64, simt::cover(2048)), 1024);
}

TEST_P(GpuHeapTest, FreeIgnoresInteriorAndForeignPointers) {
  open_for();
  EXPECT_EQ(malloc_in(0, 192), 0);
  for (const std::ptrdiff_t offset : {16, 64, 128, -64, 4096 * 1024}) free_in(0, offset);
  EXPECT_EQ(malloc_in(0, 64), 192);
  free_in(7, 0);
  EXPECT_EQ(malloc_in(0, 192), 0);
}

TEST_P(GpuHeapTest, ThreadsThatShareAPartitionTradeBlocksSafely) {
  auto& probe = open({mebibyte, 4});
  const simt::Shape shape{{2}, {32}};
  const std::size_t before = probe.exhaust(16384, shape);
  probe.free_all(shape);
  EXPECT_EQ(probe.free_across_threads({.shelves = 16, .iterations = 16, .largest = 512}, shape),
            0U);
  EXPECT_EQ(probe.exhaust(16384, shape), before);
}

class OuroborosTest : public ProbedBackend {
 protected:
  // The same in every test, because a process has one size of built-in heap.
  static constexpr std::size_t heap = 4 * mebibyte;
  static constexpr simt::Shape shape{{4}, {96}};

  OuroborosTest() : ProbedBackend("ouroboros") {}
};
INSTANTIATE_ON_EACH_EXECUTOR(OuroborosTest);

TEST_P(OuroborosTest, GivesEveryChunkAndThenNull) {
  auto& probe = open({heap});
  const std::size_t chunks = probe.guarded_heap().bounds().size / (128 + 8192);
  EXPECT_EQ(probe.allocate(Sizes(2000, 4096), shape), 2 * chunks);
  probe.free_all(shape);
  EXPECT_EQ(probe.allocate(Sizes(100, 16), shape), 0U) << "a chunk never changes class";
  EXPECT_EQ(probe.allocate(Sizes(2000, 4096), shape), 2 * chunks);
}

TEST_P(OuroborosTest, AClassOwnsNoMoreThanItsRingHolds) {
  auto& probe = open({heap});
  for (int cycle = 0; cycle < 2; ++cycle) {
    EXPECT_EQ(probe.allocate(Sizes(20000, 16), shape), 16384U);
    EXPECT_EQ(probe.allocate(Sizes(100, 32), shape), 100U);
    probe.free_all(shape);
  }
}

TEST_P(OuroborosTest, OnlyRequestsAboveAChunkFallBack) {
  auto& probe = open({heap});
  EXPECT_EQ(probe.allocate(Sizes{8192, 8193, 1, 20000, 2 * heap}, shape), 4U);
  EXPECT_EQ(probe.guarded_heap().heap().fallback_requests(), 2U);
  probe.free_all(shape);
}

TEST_P(OuroborosTest, ACaseReportsOneRoundsFallbacks) {
  const bench::Params params{
      {"size", bench::SizeRange{300, 300}}, {"threads", 70U}, {"heap", heap}};
  EXPECT_EQ(measure("ouroboros", "alloc-free", "per-thread", params).fallback, 0U);
  // The two whole warps ask for 9,728 B each, and the last for 1,824.
  EXPECT_EQ(measure("ouroboros", "alloc-free", "per-warp", params).fallback, 2U);
  EXPECT_EQ(measure("ouroboros", "churn", "per-warp", params).fallback, 6U);
}

class BumpTest : public ProbedBackend {
 protected:
  BumpTest() : ProbedBackend("bump") {}
};
INSTANTIATE_ON_EACH_EXECUTOR(BumpTest);

TEST_P(BumpTest, PacksBlocksAndNeverReusesThem) {
  open({mebibyte});
  EXPECT_EQ(malloc_in(0, 17), 0);
  free_in(0, 0);
  EXPECT_EQ(malloc_in(5, 1), 32);
}

TEST_P(BumpTest, RefusalsLeaveTheRemainderForSmallerRequests) {
  auto& probe = open({mebibyte});
  const std::size_t capacity = probe.guarded_heap().bounds().size;
  EXPECT_EQ(probe.allocate(Sizes(1000, 400'000), {{4}, {96}}), 2U);
  EXPECT_EQ(malloc_in(0, capacity - 800'000), 800'000);
  EXPECT_EQ(malloc_in(0, 1), null);
}

}  // namespace
}  // namespace gpumalloc::testing
