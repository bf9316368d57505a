#include "simt/cpu/scheduler.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include "simt/cpu/deadlock.hpp"
#include "simt/cpu/happens_before.hpp"
#include "simt/cpu/rendezvous.hpp"

namespace gpumalloc::simt::cpu {
namespace {

// One turn for each runnable warp counts as about one trip to a GPU's L2 cache.
constexpr double pass_ns = 500;
// Parked threads look at their deadlines this often.
constexpr double wake_interval_ns = 250'000;
// Polling for this long with no write and no thread finishing is a deadlock.
constexpr double deadlock_ns = 20'000'000;
// A thread that reads without a pause is more likely searching than spinning, and is given longer.
constexpr double busy_deadlock_ns = 100 * deadlock_ns;

constexpr std::size_t parking_buckets = 1U << 14;

}  // namespace

Scheduler::Scheduler() : parked_(parking_buckets) {
  if (instance_ != nullptr) throw Error("the CPU executor is already open in this process");
  instance_ = this;
  reset({});
}

Scheduler::~Scheduler() {
  drop_everything();
  instance_ = nullptr;
}

void Scheduler::reset(const Schedule& schedule) {
  schedule_ = schedule;
  std::seed_seq seeds{schedule.seed, schedule.seed >> 32};
  generator_.seed(seeds);
  now_ = last_progress_ = last_wake_ = 0;
}

void Scheduler::confine(const SmSplit& split) {
  if (std::accumulate(split.begin(), split.end(), std::uint64_t{0}) > simulated_sms) {
    throw Error("the CPU executor has no such split");
  }
  split_ = split;
}

unsigned Scheduler::sm_of(Stream stream, std::uint64_t block) const {
  const unsigned own = split_.at(index_of(stream));
  if (own == 0) return static_cast<unsigned>(block % simulated_sms);
  const unsigned first = std::accumulate(split_.data(), split_.data() + index_of(stream), 0U);
  return first + static_cast<unsigned>(block % own);
}

void Scheduler::submit(Stream stream, Launch launch) {
  const std::uint64_t threads = launch.shape.block.count();
  if (threads == 0 || threads > largest_block || launch.shape.grid.count() == 0) {
    throw Error("a launch needs at least one block, of 1 to 1024 threads");
  }
  streams_.at(index_of(stream)).push_back(std::move(launch));
  admit_blocks();
}

void Scheduler::run_until_idle(Stream stream) {
  last_progress_ = now_;
  try {
    while (!streams_.at(index_of(stream)).empty()) {
      keep_time();
      if (host_task_ && one_in(static_cast<unsigned>(runnable_.size()) + 1)) host_task_();
      if (!runnable_.empty()) take_turn();
    }
  } catch (...) {
    drop_everything();
    throw;
  }
}

void Scheduler::keep_time() {
  now_ += runnable_.empty() ? wake_interval_ns : pass_ns / static_cast<double>(runnable_.size());
  if (now_ - last_wake_ < wake_interval_ns) return;
  if (is_deadlocked()) throw Deadlock(describe_waits(blocks_));
  wake_parked();
}

bool Scheduler::is_deadlocked() const {
  const double idle_ns = now_ - last_progress_;
  if (idle_ns <= deadlock_ns) return false;
  const auto is_busy = [&](const Thread& thread) {
    return (thread.state == Thread::State::ready || thread.state == Thread::State::gathering) &&
           now_ - static_cast<double>(thread.last_pause) > deadlock_ns / 2;
  };
  return idle_ns > busy_deadlock_ns || std::ranges::none_of(blocks_, [&](const Block& block) {
           return std::ranges::any_of(block.threads, is_busy);
         });
}

void Scheduler::admit_blocks() {
  for (std::size_t index = 0; index < stream_count; ++index) {
    if (streams_.at(index).empty()) continue;
    Launch& launch = streams_.at(index).front();
    while (launch.blocks_started < launch.shape.grid.count() &&
           resident_threads_.at(index) + launch.shape.block.count() <= places.at(index)) {
      start_block(static_cast<Stream>(index), launch);
    }
  }
}

void Scheduler::start_block(Stream stream, Launch& launch) {
  const auto size = static_cast<unsigned>(launch.shape.block.count());
  const std::uint64_t index = launch.blocks_started++;
  resident_threads_.at(index_of(stream)) += size;

  Block& block = blocks_.emplace_back();
  block.stream = stream;
  block.alive = size;
  block.threads.resize(size);
  block.warps.resize(divide_up(size, warp_size));
  block.shared.resize(launch.shared_bytes / sizeof(std::max_align_t) + 1);
  // A GPU does not clear shared memory, so code that relies on zeros must fail here too.
  std::memset(block.shared.data(), 0xa5, launch.shared_bytes);

  for (unsigned number = 0; number < size; ++number) {
    Thread& thread = block.threads[number];
    Warp& warp = block.warps[number / warp_size];
    thread.identity = {index, launch.shape.grid.count(), number, size, sm_of(stream, index)};
    thread.warp = &warp;
    warp.block = &block;
    warp.lanes = &thread - number % warp_size;
    warp.alive |= thread.bit();
    thread.fiber = {std::allocator_arg, StackPool::Lender{&stacks_},
                    [this, &thread, &launch, &block](boost::context::fiber&& scheduler) {
                      thread.scheduler = std::move(scheduler);
                      try {
                        launch.body(block.shared.data());
                        finish_thread(thread);
                      } catch (const std::exception& error) {
                        failure_ = error.what();
                      }
                      return std::move(thread.scheduler);
                    }};
    wake(thread);
  }
}

void Scheduler::finish_thread(Thread& thread) {
  thread.state = Thread::State::done;
  thread.warp->ready &= ~thread.bit();
  last_progress_ = now_;
  leave_rendezvous(*this, thread);
}

void Scheduler::retire_block(Block& block) {
  const std::size_t index = index_of(block.stream);
  resident_threads_.at(index) -= static_cast<unsigned>(block.threads.size());
  std::erase_if(runnable_, [&](const Warp* warp) { return warp->block == &block; });
  blocks_.remove_if([&](const Block& other) { return &other == &block; });

  Launch& launch = streams_.at(index).front();
  if (++launch.blocks_finished == launch.shape.grid.count()) {
    streams_.at(index).pop_front();
    forget_order();
  }
  admit_blocks();
}

void Scheduler::take_turn() {
  const std::size_t pick = random() % runnable_.size();
  Warp& warp = *runnable_[pick];
  if (now() < warp.stalled_until) {
    last_progress_ = now_;
    return;
  }

  release_gathered(*this, warp);
  run_lanes(warp);

  if (warp.block->alive == 0) {
    retire_block(*warp.block);
  } else if ((warp.ready | warp.gathering) == 0) {
    warp.queued = false;
    runnable_[pick] = runnable_.back();
    runnable_.pop_back();
  } else if (one_in(schedule_.stall_one_in)) {
    // Every order of magnitude of stall is about as likely.
    const unsigned shift = random() % (highest_bit(schedule_.longest_stall | 1U) + 1);
    const unsigned passes = random() % ((schedule_.longest_stall >> shift) + 1);
    warp.stalled_until = static_cast<std::uint64_t>(now_ + passes * pass_ns);
  }
}

void Scheduler::run_lanes(Warp& warp) {
  // Now and then some lanes sit a turn out, so that lanes overtake one another.
  std::uint32_t chosen = warp.ready;
  if (one_in(schedule_.split_one_in)) chosen &= random();
  const unsigned first = random() % warp_size;
  for (chosen = std::rotr(chosen, static_cast<int>(first)); chosen != 0; chosen &= chosen - 1) {
    current_ = &warp.lanes[(lowest_bit(chosen) + first) % warp_size];
    current_->fiber = std::move(current_->fiber).resume();
    if (!failure_.empty()) throw Error(std::exchange(failure_, {}));
  }
}

void Scheduler::suspend(Thread::State state) {
  Thread& thread = *current_;
  thread.state = state;
  if (state != Thread::State::ready) thread.warp->ready &= ~thread.bit();
  thread.scheduler = std::move(thread.scheduler).resume();
}

void Scheduler::wake(Thread& thread) {
  Warp& warp = *thread.warp;
  thread.state = Thread::State::ready;
  warp.ready |= thread.bit();
  if (!std::exchange(warp.queued, true)) runnable_.push_back(&warp);
}

Thread*& Scheduler::parked_at(const void* address) {
  const auto word = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(address) / 4);
  return parked_[scramble(word) % parking_buckets];
}

void Scheduler::park(const void* address) {
  current_->address = address;
  current_->next_parked = std::exchange(parked_at(address), current_);
  suspend(Thread::State::parked);
}

void Scheduler::changed(const void* address) {
  last_progress_ = now_;
  for (Thread** link = &parked_at(address); *link != nullptr;) {
    Thread& thread = **link;
    if (thread.address == address) {
      *link = thread.next_parked;
      wake(thread);
    } else {
      link = &thread.next_parked;
    }
  }
}

void Scheduler::wake_parked() {
  last_wake_ = now_;
  // In the order of threads, not of buckets: addresses differ from run to run.
  for (Block& block : blocks_) {
    for (Thread& thread : block.threads) {
      if (thread.state != Thread::State::parked) continue;
      parked_at(thread.address) = nullptr;
      wake(thread);
    }
  }
}

void Scheduler::drop_everything() {
  blocks_.clear();
  forget_order();
  runnable_.clear();
  std::ranges::fill(parked_, nullptr);
  for (auto& stream : streams_) stream.clear();
  resident_threads_ = {};
}

const Identity& identity() { return Scheduler::instance().current().identity; }

std::uint64_t now() { return Scheduler::instance().now(); }

void maybe_switch() {
  Scheduler& scheduler = Scheduler::instance();
  if (scheduler.one_in(scheduler.schedule().switch_one_in)) scheduler.suspend(Thread::State::ready);
}

void changed(const void* address) { Scheduler::instance().changed(address); }

void wait(const void* address, const char* reason) {
  Scheduler& scheduler = Scheduler::instance();
  scheduler.current().reason = reason;
  scheduler.current().last_pause = scheduler.now();
  if (address != nullptr) {
    scheduler.park(address);
  } else {
    scheduler.suspend(Thread::State::ready);
  }
}

}  // namespace gpumalloc::simt::cpu
