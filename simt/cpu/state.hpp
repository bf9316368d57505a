#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "simt/cpu/runtime.hpp"
#include "simt/device.hpp"
#include "simt/thread.hpp"

// The threads, warps, blocks and launches that are resident on the CPU executor.
namespace gpumalloc::simt::cpu {

struct Warp;
struct Block;

/// For each thread of a launch, how many of its uses of memory have ended before some point. Null
/// is all zero. It never changes, so that it can be shared.
using VectorClock = std::shared_ptr<const std::vector<std::uint32_t>>;

struct Thread {
  enum class State : std::uint8_t { ready, gathering, collective, barrier, parked, done };

  Identity identity;
  Warp* warp = nullptr;
  boost::context::fiber fiber;
  boost::context::fiber scheduler;  ///< Where it returns to while it runs.
  State state = State::ready;
  const char* reason = nullptr;  ///< What it last polled for.
  std::uint64_t last_pause = 0;

  const void* address = nullptr;  ///< The call site it gathers at, or the word it is parked on.
  Thread* next_parked = nullptr;

  Collective collective = Collective::sync;
  std::uint32_t partners = 0;
  unsigned source = 0;
  std::uint64_t value = 0;
  std::uint64_t result = 0;

  VectorClock now;       ///< What happens before the thread's next step.
  VectorClock released;  ///< `now` at its last release fence.
  VectorClock observed;  ///< What its next acquire fence will add.

  [[nodiscard]] std::uint32_t bit() const { return 1U << identity.thread % warp_size; }
};

/// Each field but `lanes` and `block` is a mask of lanes, or the scheduler's bookkeeping.
struct Warp {
  Thread* lanes = nullptr;
  Block* block = nullptr;
  std::uint32_t alive = 0;
  std::uint32_t ready = 0;
  std::uint32_t gathering = 0;
  std::uint32_t in_collective = 0;
  bool queued = false;
  std::uint64_t stalled_until = 0;
};

struct Launch {
  Kernel::CpuBody body;
  Shape shape;
  std::size_t shared_bytes = 0;
  std::uint64_t blocks_started = 0;
  std::uint64_t blocks_finished = 0;

  /// Copies the arguments.
  static Launch of(const Kernel& kernel, Shape shape, Arguments arguments) {
    if (kernel.bind_cpu == nullptr) throw Error("this kernel was built for the GPU alone");
    return {kernel.bind_cpu(arguments), shape, kernel.shared_bytes};
  }
};

struct Block {
  Stream stream = Stream::main;
  std::vector<std::max_align_t> shared;
  std::vector<Warp> warps;
  std::vector<Thread> threads;
  unsigned alive = 0;
  unsigned at_barrier = 0;
  unsigned votes = 0;
};

template <class Visit>
void for_each_lane(Warp& warp, std::uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(warp.lanes[lowest_bit(mask)]);
}

}  // namespace gpumalloc::simt::cpu
