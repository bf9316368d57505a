#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "simt/atomic.hpp"
#include "simt/builtin_heap.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"
#include "tests/support/fixtures.hpp"

// What only the CPU executor promises. Its kernels may be closures over the host's variables.
namespace gpumalloc::testing {
namespace {

class CpuExecutor : public ::testing::Test {
 protected:
  using Body = std::function<void()>;

  struct Call {
    static void run(const Body* body) { (*body)(); }
  };

  void execute(simt::Shape shape, const Body& body) { run<Call>(*device, shape, &body); }

  /// `body` must outlive the launch.
  void launch(simt::Stream stream, simt::Shape shape, const Body* body) {
    const std::array<const void*, 1> arguments{static_cast<const void*>(&body)};
    device->launch(stream, simt::make_kernel<Call, const Body*>(), shape, arguments);
  }

  template <class Error>
  std::string complaint(simt::Shape shape, const Body& body) {
    try {
      execute(shape, body);
    } catch (const Error& error) {
      return error.what();
    }
    return "nothing was thrown";
  }

  std::vector<std::uint64_t> arrival_order(std::uint64_t seed) {
    device->set_schedule({.seed = seed, .stall_one_in = 8, .longest_stall = 64});
    std::vector<std::uint64_t> order(400);
    std::uint32_t tickets = 0;
    execute({{4}, {50}}, [&] {
      order[simt::fetch_add(&tickets, 1)] = simt::thread_index();
      simt::sync_block();
      order[simt::fetch_add(&tickets, 1)] = simt::now_ns();
    });
    return order;
  }

  std::unique_ptr<simt::Device> device = simt::open_cpu();
};

TEST_F(CpuExecutor, ASeedReplaysItsRunAndAnotherDoesNot) {
  const auto first = arrival_order(7);
  EXPECT_NE(arrival_order(8), first);
  EXPECT_NE(arrival_order((std::uint64_t{1} << 32) + 7), first);
  EXPECT_EQ(arrival_order(7), first);
}

TEST_F(CpuExecutor, FindsALostUpdateBetweenLanesAndBetweenBlocks) {
  for (const simt::Shape shape : {simt::Shape{{1}, {2}}, simt::Shape{{2}, {1}}}) {
    std::set<std::uint32_t> totals;
    for (std::uint64_t seed = 1; seed <= 100; ++seed) {
      device->set_schedule({.seed = seed});
      std::uint32_t total = 0;
      execute(shape, [&] { simt::store(&total, simt::load(&total) + 1); });
      totals.insert(total);
    }
    EXPECT_EQ(totals, (std::set<std::uint32_t>{1, 2}));
  }
}

TEST_F(CpuExecutor, SplitsWarpsOnlyAsOftenAsItIsTold) {
  const auto group_sizes = [&](unsigned split_one_in) {
    device->set_schedule({.split_one_in = split_one_in});
    std::set<unsigned> sizes;
    execute({{32}, {32}}, [&] { sizes.insert(simt::Lanes::active().size()); });
    return sizes;
  };
  EXPECT_EQ(group_sizes(0), std::set<unsigned>{32});
  EXPECT_LT(*group_sizes(4).begin(), 32U);
}

TEST_F(CpuExecutor, LanesAtDifferentCallsAreNeverActiveTogether) {
  std::uint32_t with_first = 0;
  std::uint32_t with_second = 0;
  execute({{8}, {32}}, [&] {
    if (simt::lane() < 10) {
      simt::fetch_or(&with_first, simt::Lanes::active().mask());
    } else {
      simt::fetch_or(&with_second, simt::Lanes::active().mask());
    }
  });
  EXPECT_EQ(with_first, 0x3ffU);
  EXPECT_EQ(with_second, ~0x3ffU);
}

TEST_F(CpuExecutor, BlocksSpreadOverItsSms) {
  std::set<unsigned> sms;
  execute({{100}, {1}}, [&] { sms.insert(simt::sm_id()); });
  EXPECT_EQ(sms.size(), device->info().sms);
}

TEST_F(CpuExecutor, ALargeGridQueuesAndLeavesRoomForTheService) {
  std::uint32_t served = 0;
  std::uint64_t running = 0;
  std::uint64_t most_running = 0;
  std::uint64_t finished = 0;
  const Body application = [&] {
    most_running = std::max(most_running, ++running);
    simt::wait_until(&served, "the service", [](auto word) { return word != 0; });
    --running;
    ++finished;
  };
  const Body service = [&] {
    while (simt::load(&running) < 6144) simt::pause("a full machine");
    simt::store(&served, 1);
  };
  launch(simt::Stream::main, {{40}, {1024}}, &application);
  launch(simt::Stream::manager, {}, &service);
  device->synchronize(simt::Stream::main);
  device->synchronize(simt::Stream::manager);
  EXPECT_EQ(most_running, 6144U);
  EXPECT_EQ(finished, 40U * 1024);
}

TEST_F(CpuExecutor, KernelsInOneStreamRunInOrder) {
  std::uint32_t done = 0;
  std::uint32_t seen = 0;
  const Body first = [&] { simt::fetch_add(&done, 1); };
  const Body second = [&] { seen = simt::load(&done); };
  launch(simt::Stream::main, {{20}, {64}}, &first);
  launch(simt::Stream::main, {}, &second);
  device->synchronize(simt::Stream::main);
  EXPECT_EQ(seen, 1280U);
}

TEST_F(CpuExecutor, ADeadlockSaysWhoWaitsForWhatAndLeavesTheExecutorUsable) {
  std::uint32_t never = 0;
  const auto message = complaint<simt::Deadlock>({{1}, {64}}, [&] {
    if (simt::thread_in_block() == 3) {
      simt::wait_until(&never, "a miracle", [](auto word) { return word != 0; });
    }
    if (simt::warp_in_block() == 0) simt::Lanes::whole_warp().sync();
    simt::sync_block();
  });
  EXPECT_EQ(message,
            "deadlock: 32 application thread(s), from block 0 thread 32, wait for a block barrier; "
            "1 application thread(s), from block 0 thread 3, wait for a miracle; "
            "31 application thread(s), from block 0 thread 0, wait for other lanes in a warp "
            "collective");
  execute({{2}, {64}}, [&] { simt::fetch_add(&never, 1); });
  EXPECT_EQ(never, 128U);
}

TEST_F(CpuExecutor, ASpinIsADeadlockWithOrWithoutAPause) {
  const std::uint32_t never = 0;
  const auto paused = complaint<simt::Deadlock>({}, [&] {
    while (simt::load(&never) == 0) simt::pause("a miracle");
  });
  EXPECT_TRUE(paused.ends_with("wait for a miracle")) << paused;
  const auto bare = complaint<simt::Deadlock>({}, [&] {
    while (simt::load(&never) == 0) {
    }
  });
  EXPECT_TRUE(bare.ends_with("wait for something that they poll")) << bare;
}

TEST_F(CpuExecutor, ALongSearchThatWritesNothingIsNoDeadlock) {
  const std::vector<std::uint32_t> words(1'000'000, 1);
  std::uint32_t sum = 0;
  execute({}, [&] {
    simt::pause("a lock, before the search");
    for (const std::uint32_t& word : words) sum += simt::load(&word);
  });
  EXPECT_EQ(sum, words.size());
}

TEST_F(CpuExecutor, ADeadlinePassesInSimulatedTime) {
  std::uint64_t waited = 0;
  execute({}, [&] {
    const std::uint64_t start = simt::now_ns();
    for (const simt::Deadline deadline(1'000'000); !deadline.passed();) simt::pause("time");
    waited = simt::now_ns() - start;
  });
  EXPECT_NEAR(static_cast<double>(waited), 1e6, 1e3);
}

TEST_F(CpuExecutor, RejectsMisusedCollectives) {
  EXPECT_EQ(complaint<simt::Error>({{1}, {2}}, [] { simt::Lanes(1).sync(); }),
            "a lane is missing from its own collective's mask");
  EXPECT_EQ(complaint<simt::Error>({{1}, {2}}, [] { std::ignore = simt::Lanes(3).shuffle(1U, 5); }),
            "a shuffle reads a lane that takes no part");
  const Body disagree = [] {
    if (simt::lane() == 0) simt::Lanes(3).sync();
    if (simt::lane() == 1) std::ignore = simt::Lanes(3).ballot(true);
  };
  EXPECT_EQ(complaint<simt::Error>({{1}, {2}}, disagree),
            "lanes of one mask are in different collectives");
}

TEST_F(CpuExecutor, RejectsWhatItCannotRun) {
  EXPECT_THROW(execute({{0}, {1}}, [] {}), simt::Error);
  EXPECT_THROW(execute({{1}, {33, 32}}, [] {}), simt::Error);
  EXPECT_THROW(device->run(simt::make_gpu_kernel<Call>(), {}), simt::Error);
  EXPECT_THROW(simt::open_cpu(), simt::Error);
}

struct PeekAtShared {
  struct Shared {
    std::uint32_t word;
  };
  static void run(Shared& shared, std::uint32_t* seen) { *seen = shared.word; }
};

TEST_F(CpuExecutor, SharedMemoryStartsDirty) {
  std::uint32_t seen = 0;
  run<PeekAtShared>(*device, {}, &seen);
  EXPECT_NE(seen, 0U);
}

TEST_F(CpuExecutor, TheBuiltinHeapKeepsToItsBudget) {
  // Each block of 100 B costs 112 and a header of 16.
  device->memory().reserve_builtin_heap(1280);
  for (int cycle = 0; cycle < 2; ++cycle) {
    unsigned served = 0;
    execute({{1}, {32}}, [&] {
      void* block = simt::builtin_malloc(100);
      served += block != nullptr ? 1 : 0;
      simt::sync_block();
      simt::builtin_free(block);
    });
    EXPECT_EQ(served, 10U);
  }
}

/// Writes `bytes` of stack from the top down, as ever deeper calls would.
template <std::size_t bytes>
void use_stack() {
  volatile char frame[bytes];
  for (std::size_t index = bytes; index-- > 0;) frame[index] = 1;
  std::ignore = frame[0];
}

using CpuExecutorDeathTest = CpuExecutor;

TEST_F(CpuExecutorDeathTest, AStackIsRoomyAndItsOverflowFaults) {
  // A process that has opened a GPU has threads, and is not safe to fork.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  execute({{1}, {32}}, use_stack<32'000>);
  EXPECT_EXIT(execute({}, use_stack<80'000>), ::testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace gpumalloc::testing
