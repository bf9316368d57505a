#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

#include "allocators/adaptors/group.hpp"
#include "tests/support/fixtures.hpp"

// How a group's slices may come back, in front of a heap that notes every pointer that it is given.
namespace gpumalloc::testing {
namespace {

constexpr std::size_t block_bytes = 8192;
constexpr std::size_t requests = 2;

struct Noting {
  std::byte* base;
  std::uint32_t* taken;
  std::uint32_t* frees;  ///< For each block, and last for all pointers that start none.

  [[nodiscard]] SIMT_FN void* malloc(std::size_t size) const {
    return size - 1 < block_bytes ? base + simt::fetch_add(taken, 1) * block_bytes : nullptr;
  }

  SIMT_FN void free(void* block) const {
    if (block == nullptr) return;
    const std::size_t offset = static_cast<std::byte*>(block) - base;
    simt::fetch_add(frees + (offset % block_bytes == 0 ? offset / block_bytes : requests), 1);
  }
};

/// Takes a slice for each thread and fills it, or frees the one listed for it.
template <class Client>
struct Slices {
  using Shared = typename Client::Shared;

  SIMT_FN static void run(Shared& shared, const Noting& heap, void** slices, bool frees) {
    Client client(heap, shared, 0);
    const unsigned thread = simt::thread_in_block();
    if (frees) return client.free(slices[thread]);
    auto* slice = static_cast<std::byte*>(client.malloc(1 + thread));
    for (unsigned byte = 0; byte <= thread; ++byte) slice[byte] = std::byte{0xff};
    slices[thread] = slice;
  }
};

using GroupCounts = std::vector<std::uint32_t>;

template <class Client>
class OneGroup {
 public:
  OneGroup(simt::Device& device, unsigned threads) : device_(device), threads_(threads) {}

  std::vector<void*> take() { return call(std::vector<void*>(), false); }

  /// Returns how often each block has been freed so far, and then any other pointer.
  GroupCounts free(const std::vector<void*>& slices) {
    call(slices, true);
    return frees_.download();
  }

 private:
  std::vector<void*> call(std::vector<void*> slices, bool frees) {
    slices.resize(threads_);
    const simt::Buffer<void*> listed(device_.memory(), slices);
    run<Slices<Client>>(device_, {{1}, {threads_}},
                        Noting{blocks_.data(), taken_.data(), frees_.data()}, listed.data(), frees);
    return listed.download();
  }

  simt::Device& device_;
  unsigned threads_;
  simt::Buffer<std::byte> blocks_{device_.memory(), requests* block_bytes};
  simt::Buffer<std::uint32_t> taken_ = zeros<std::uint32_t>(device_, 1);
  simt::Buffer<std::uint32_t> frees_ = zeros<std::uint32_t>(device_, requests + 1);
};

class Groups : public OnEachExecutor {
 protected:
  template <class Client>
  void expect_any_order(unsigned threads) {
    OneGroup<Client> group(device(), threads);
    std::vector<void*> slices = group.take();
    std::ranges::reverse(slices);
    EXPECT_EQ(group.free(slices), (GroupCounts{1, 0, 0}));
    slices = group.take();
    std::ranges::shuffle(slices, std::mt19937(threads));
    EXPECT_EQ(group.free(slices), (GroupCounts{1, 1, 0}));
  }

  template <class Client>
  void expect_to_wait_for_the_first_slice(unsigned threads) {
    OneGroup<Client> group(device(), threads);
    std::vector<void*> slices = group.take();
    void* first = std::exchange(slices.front(), nullptr);
    EXPECT_EQ(group.free(slices), (GroupCounts{0, 0, 0}));
    EXPECT_EQ(group.free({nullptr, nullptr, first}), (GroupCounts{1, 0, 0}));
  }

  template <class Client>
  void expect_mixed_requests(unsigned threads) {
    OneGroup<Client> group(device(), threads);
    std::vector<void*> one = group.take();
    std::vector<void*> other = group.take();
    for (unsigned thread = 0; thread < threads; thread += 3) std::swap(one[thread], other[thread]);
    EXPECT_EQ(group.free(one), (GroupCounts{0, 0, 0}));
    EXPECT_EQ(group.free(other), (GroupCounts{1, 1, 0}));
  }
};
INSTANTIATE_ON_EACH_EXECUTOR(Groups);

TEST_P(Groups, SlicesComeBackInAnyOrder) {
  expect_any_order<PerWarp<Noting>>(32);
  expect_any_order<PerBlock<Noting>>(75);
  expect_any_order<detail::PackedGroup<Noting, WarpGroup>>(32);
  expect_any_order<detail::PackedGroup<Noting, BlockGroup>>(75);
}

TEST_P(Groups, ABlockStaysUntilItsLastSliceIsBack) {
  expect_to_wait_for_the_first_slice<PerWarp<Noting>>(32);
  expect_to_wait_for_the_first_slice<PerBlock<Noting>>(75);
}

TEST_P(Groups, OneCallMayFreeSlicesOfSeveralRequests) {
  expect_mixed_requests<PerWarp<Noting>>(20);
  expect_mixed_requests<PerBlock<Noting>>(75);
}

}  // namespace
}  // namespace gpumalloc::testing
