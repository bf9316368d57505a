#include "simt/queue.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "simt/stopwatch.hpp"
#include "tests/support/fixtures.hpp"

namespace gpumalloc::testing {
namespace {

class Queues : public OnEachExecutor {
 protected:
  simt::Buffer<int> pinned(int value) {
    simt::Buffer<int> word(device().mapped_memory(), 1);
    *word.data() = value;
    return word;
  }
};

TEST(CpuQueue, WorksOnlyWhenWaitedForAndOnlyUpToTheEvent) {
  const auto device = simt::open_cpu();
  const auto queue = simt::open_queue(*device);
  int source = 1;
  int before = 0;
  int after = 0;
  queue->upload(&before, &source, sizeof(int));
  const simt::SharedEvent event = queue->record();
  queue->upload(&after, &source, sizeof(int));
  EXPECT_EQ(before, 0);

  source = 2;
  event->synchronize();
  EXPECT_EQ(before, 2);
  EXPECT_EQ(after, 0);
  queue->synchronize();
  EXPECT_EQ(after, 2);
}

TEST(CpuQueue, SpoilsAReleasedBlockAndRefusesItASecondTime) {
  const auto device = simt::open_cpu();
  const auto queue = simt::open_queue(*device);
  int word = 7;
  void* block = queue->allocate(sizeof(int));
  queue->upload(block, &word, sizeof(int));
  queue->release(block);
  queue->download(&word, block, sizeof(int));
  queue->synchronize();
  EXPECT_NE(word, 7);
  EXPECT_THROW(queue->release(block), simt::Error);
}

TEST_P(Queues, OneWaitsForAnother) {
  const auto source = pinned(7);
  const auto target = pinned(0);
  const auto word = zeros<int>(device(), 1);
  const auto up = simt::open_queue(device());
  const auto down = simt::open_queue(device());
  up->upload(word.data(), source.data(), sizeof(int));
  down->wait(up->record());
  down->download(target.data(), word.data(), sizeof(int));
  down->synchronize();
  EXPECT_EQ(*target.data(), 7);
  EXPECT_EQ(up->bytes_to_device(), sizeof(int));
  EXPECT_EQ(up->bytes_to_host(), 0);
  EXPECT_EQ(down->bytes_to_host(), sizeof(int));
}

TEST_P(Queues, WorkIsFinishedAtTheEndAndEventsRemain) {
  const auto target = pinned(7);
  const auto word = zeros<int>(device(), 1);
  auto queue = simt::open_queue(device());
  queue->download(target.data(), word.data(), sizeof(int));
  const simt::SharedEvent event = queue->record();
  queue.reset();
  EXPECT_EQ(*target.data(), 0);
  EXPECT_NO_THROW(event->synchronize());
}

TEST_P(Queues, ThePoolReusesABlockInOrder) {
  const auto queue = simt::open_queue(device());
  void* first = queue->allocate(mebibyte);
  queue->release(first);
  void* second = queue->allocate(mebibyte);
  void* third = queue->allocate(mebibyte);
  EXPECT_EQ(second, first);
  EXPECT_NE(third, second);
  queue->release(second);
  queue->release(third);
  EXPECT_THROW(queue->allocate(std::size_t{1} << 60), simt::OutOfMemory);
}

TEST_P(Queues, TheStopwatchCountsTheHostsPart) {
  const auto target = pinned(7);
  const auto word = zeros<int>(device(), 1);
  const auto queue = simt::open_queue(device());
  int seen = -1;
  const simt::Timing timing =
      simt::open_stopwatch(device(), *queue, false)
          ->time([&] { queue->download(target.data(), word.data(), sizeof(int)); },
                 [&] {
                   seen = *target.data();
                   std::this_thread::sleep_for(std::chrono::milliseconds(2));
                 });
  EXPECT_EQ(seen, 0);
  EXPECT_GT(timing.microseconds, 1000);
}

INSTANTIATE_ON_EACH_EXECUTOR(Queues);

}  // namespace
}  // namespace gpumalloc::testing
