#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "simt/cpu/stack_pool.hpp"
#include "simt/cpu/state.hpp"
#include "simt/device.hpp"

namespace gpumalloc::simt::cpu {

inline constexpr unsigned simulated_sms = 8;

/// 8,192 fibers in all, since Linux limits a process's mappings. Each stream has its own places, so
/// the application cannot crowd the service out.
inline constexpr std::array<unsigned, stream_count> places{6144, 1024, 1024};

/// Runs kernels as fibers on one host thread. A seeded generator picks a warp, whose ready lanes
/// each run to their next switch; nothing else decides the order, so a seed replays a run.
class Scheduler {
 public:
  Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  static Scheduler& instance() { return *instance_; }

  void reset(const Schedule& schedule);
  void confine(const SmSplit& split);
  /// It takes turns with the warps, so that it replays too.
  void set_host_task(std::function<void()> task) { host_task_ = std::move(task); }
  void submit(Stream stream, Launch launch);
  /// Throws Deadlock, or Error if a kernel misused a collective. Either drops every launch.
  void run_until_idle(Stream stream);

  // The rest is called from fibers.
  [[nodiscard]] Thread& current() const { return *current_; }
  [[nodiscard]] std::uint64_t now() const { return static_cast<std::uint64_t>(now_); }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  bool one_in(unsigned times) { return times != 0 && random() % times == 0; }
  std::uint32_t random() { return static_cast<std::uint32_t>(generator_()); }

  /// Leaves the current thread in `state`; unless that is `ready`, somebody must `wake` it.
  void suspend(Thread::State state);
  void wake(Thread& thread);
  void park(const void* address);
  void changed(const void* address);

 private:
  [[nodiscard]] unsigned sm_of(Stream stream, std::uint64_t block) const;
  void admit_blocks();
  void start_block(Stream stream, Launch& launch);
  void finish_thread(Thread& thread);
  void retire_block(Block& block);
  void take_turn();
  void run_lanes(Warp& warp);
  void keep_time();
  [[nodiscard]] bool is_deadlocked() const;
  void wake_parked();
  void drop_everything();
  Thread*& parked_at(const void* address);

  static inline Scheduler* instance_ = nullptr;

  Schedule schedule_;
  SmSplit split_{};
  std::function<void()> host_task_;
  std::mt19937 generator_;
  StackPool stacks_;
  std::array<std::deque<Launch>, stream_count> streams_;
  std::array<unsigned, stream_count> resident_threads_{};
  std::list<Block> blocks_;
  std::vector<Warp*> runnable_;
  std::vector<Thread*> parked_;  ///< A hash table by address, chained through the threads.
  Thread* current_ = nullptr;
  std::string failure_;
  double now_ = 0;
  double last_progress_ = 0;
  double last_wake_ = 0;
};

}  // namespace gpumalloc::simt::cpu
