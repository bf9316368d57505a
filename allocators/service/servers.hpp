#pragma once

#include <cstdint>

#include "allocators/adaptors/per_thread.hpp"
#include "allocators/service/mailboxes.hpp"
#include "simt/atomic.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::service {

/// Waits for all server blocks and for the application's stream, which counts as one more. Kernels
/// that are made to run one after another never meet, and must find that out.
SIMT_FN bool meet(const Mailboxes& boxes) {
  constexpr std::uint64_t patience_ns = 2'000'000'000;
  Control& control = *boxes.control;
  const simt::Deadline deadline(patience_ns);
  // One word decides, so that nobody gives up on a meeting that others have seen take place.
  for (std::uint32_t seen = simt::fetch_add(&control.arrivals, 1) + 1; seen <= boxes.server_blocks;
       seen = simt::load(&control.arrivals)) {
    if (simt::load(&control.stop) != 0) break;
    if (deadline.passed()) simt::compare_and_swap(&control.arrivals, seen, Control::never_met);
    simt::pause("the service's other kernels to start", 200);
  }
  return simt::load(&control.arrivals) == boxes.server_blocks + 1;
}

struct Allocations {
  SIMT_FN static std::uint64_t* words(const Mailboxes& boxes) { return boxes.allocations; }
  SIMT_FN static std::uint64_t count(const Mailboxes& boxes) {
    return boxes.requesters * boxes.futures;
  }
  SIMT_FN static bool wants_service(std::uint64_t word) { return Mailboxes::is_request(word); }

  template <class H>
  SIMT_FN static void serve(PerThread<H>& heap, const Mailboxes& boxes, std::uint64_t index) {
    std::uint64_t* word = boxes.allocations + index;
    heap.set_requester(index < boxes.requesters ? index : index % boxes.requesters);
    // Release: passes on what malloc acquired from the block's last owner.
    simt::store<simt::release>(word,
                               Mailboxes::reply(heap.malloc(Mailboxes::size_in(simt::load(word)))));
  }
};

struct Frees {
  SIMT_FN static std::uint64_t* words(const Mailboxes& boxes) { return boxes.frees; }
  SIMT_FN static std::uint64_t count(const Mailboxes& boxes) { return boxes.requesters; }
  SIMT_FN static bool wants_service(std::uint64_t word) { return word != 0; }

  template <class H>
  SIMT_FN static void serve(PerThread<H>& heap, const Mailboxes& boxes, std::uint64_t index) {
    std::uint64_t* word = boxes.frees + index;
    // Acquire: the owner's writes come before the release inside free.
    heap.free(reinterpret_cast<void*>(simt::load<simt::acquire>(word)));
    // Release: a phase must not end while the free's last atomics are still on their way.
    simt::store<simt::release>(word, 0);
  }
};

/// A persistent kernel. Each thread polls its own share of the mailboxes until told to stop.
template <Handle H, class Role>
struct Server {
  using Shared = typename PerThread<H>::Shared;

  SIMT_FN static void run(Shared& shared, const H& handle, const Mailboxes& boxes) {
    PerThread<H> heap(handle, shared, 0);
    bool running = simt::any_in_block(simt::thread_in_block() == 0 && meet(boxes));
    const auto warp = simt::Lanes::whole_warp();
    while (running) {
      const bool stop = warp.leads() && simt::load(&boxes.control->stop) != 0;
      if (!poll(heap, boxes, warp)) simt::pause("a client's request");
      heap.checkpoint();
      // Only hooks make a block keep step; otherwise a slow request holds up its own warp alone.
      running = HasBlockHooks<H> ? !simt::any_in_block(stop) : warp.ballot(stop) == 0;
    }
    heap.leave();
  }

 private:
  /// One pass. Returns whether the warp found work.
  SIMT_FN static bool poll(PerThread<H>& heap, const Mailboxes& boxes, simt::Lanes warp) {
    // Loads in flight together, so that a sparse pass is not one round trip for each mailbox.
    constexpr unsigned batch = 8;
    const std::uint64_t stride = simt::thread_count();
    bool found = false;
    for (std::uint64_t start = 0; start < Role::count(boxes); start += batch * stride) {
      const std::uint64_t first = start + simt::thread_index();
      std::uint64_t words[batch];
      for (unsigned step = 0; step < batch; ++step) {
        const std::uint64_t index = first + step * stride;
        words[step] = index < Role::count(boxes) ? simt::load(Role::words(boxes) + index) : 0;
      }
      std::uint32_t waiting = 0;
      for (unsigned step = 0; step < batch; ++step) {
        waiting |= Role::wants_service(words[step]) ? 1U << step : 0;
      }
      // The vote keeps the lanes together, so that the allocator can aggregate them.
      for (; warp.ballot(waiting != 0) != 0; waiting &= waiting - 1) {
        found = true;
        if (waiting != 0) Role::serve(heap, boxes, first + simt::lowest_bit(waiting) * stride);
      }
    }
    return found;
  }
};

template <Handle H>
using Manager = Server<H, Allocations>;

template <Handle H>
using Collector = Server<H, Frees>;

}  // namespace gpumalloc::service
