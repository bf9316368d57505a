#pragma once

#include <concepts>
#include <cstdint>

#include "allocators/adaptors/per_thread.hpp"
#include "allocators/service/mailboxes.hpp"
#include "allocators/service/meeting.hpp"
#include "simt/atomic.hpp"
#include "simt/kernel.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::service {

/// The manager's duty. `serve` returns whether a block changed hands.
struct Allocations {
  static constexpr Role role = Role::manager;

  SIMT_FN static std::uint64_t* words(const Mailboxes& boxes) { return boxes.allocations; }
  SIMT_FN static std::uint64_t count(const Mailboxes& boxes) { return boxes.count(); }
  SIMT_FN static std::uint64_t* tally(Control& control) { return &control.allocated; }
  SIMT_FN static bool wants_service(std::uint64_t word) { return Mailboxes::is_request(word); }

  template <class H>
  SIMT_FN static bool serve(PerThread<H>& heap, const Mailboxes& boxes, std::uint64_t index,
                            std::uint64_t word) {
    heap.set_requester(index < boxes.requesters ? index : index % boxes.requesters);
    void* block = heap.malloc(Mailboxes::size_in(word));
    // Release: passes on what malloc acquired from the block's last owner.
    simt::store<simt::release>(words(boxes) + index * boxes.spacing, Mailboxes::reply(block));
    // A new block is seldom in the cache, and the client could not hide that miss behind its work.
    if (block != nullptr) simt::prefetch(block);
    return block != nullptr;
  }
};

/// The collector's duty.
struct Frees {
  static constexpr Role role = Role::collector;

  SIMT_FN static std::uint64_t* words(const Mailboxes& boxes) { return boxes.frees; }
  SIMT_FN static std::uint64_t count(const Mailboxes& boxes) {
    return boxes.count() + boxes.shared_frees;
  }
  SIMT_FN static std::uint64_t* tally(Control& control) { return &control.freed; }
  SIMT_FN static bool wants_service(std::uint64_t word) { return word != 0; }

  template <class H>
  SIMT_FN static bool serve(PerThread<H>& heap, const Mailboxes& boxes, std::uint64_t index,
                            std::uint64_t word) {
    // The owner's writes come before the release inside free.
    simt::fence<simt::acquire>();
    heap.free(reinterpret_cast<void*>(word));
    // Release: a phase must not end while the free's last atomics are still on their way.
    simt::store<simt::release>(words(boxes) + index * boxes.spacing, 0);
    return true;
  }
};

/// A block's place among the blocks that have the same role.
struct Crew {
  std::uint32_t block;
  std::uint32_t blocks;
};

/// Each thread polls its own share of the mailboxes until told to stop.
template <Handle H, class Duty>
struct Server {
  using Shared = typename PerThread<H>::Shared;
  static constexpr simt::Role role =
      std::same_as<Duty, Allocations> ? simt::Role::manager : simt::Role::collector;

  /// As a persistent kernel of its own.
  SIMT_FN static void run(Shared& shared, const H& handle, const Mailboxes& boxes) {
    if (!simt::any_in_block(simt::thread_in_block() == 0 && meet(boxes))) return;
    work(shared, handle, boxes,
         {simt::block_in_row(), static_cast<std::uint32_t>(simt::block_count())});
  }

  SIMT_FN static void work(Shared& shared, const H& handle, const Mailboxes& boxes, Crew crew) {
    boxes.sm_usage.sign(Duty::role);
    const Share share = share_of(crew, boxes);
    const auto warp = simt::Lanes::whole_warp();
    // Only hooks make a block keep step; otherwise a slow request holds up its own warp alone.
    if (!HasBlockHooks<H> && warp.ballot(share.first < Duty::count(boxes)) == 0) return;

    PerThread<H> heap(handle, shared, 0);
    const std::uint64_t start_ns = simt::now_ns();
    std::uint64_t served = 0;
    // The pass after the stop is seen drains the frees that nobody waited for.
    for (std::uint32_t pass = 0, stopped = 0;; ++pass) {
      if (!poll(heap, boxes, share, warp, served)) simt::pause("a client's request");
      heap.checkpoint();
      if (stopped != 0) break;
      // Not on every pass, since all servers read this one word.
      if (pass % 8 != 7) continue;
      const bool leads = HasBlockHooks<H> ? simt::thread_in_block() == 0 : warp.leads();
      const bool stop = leads && must_stop(boxes, simt::now_ns() - start_ns);
      stopped = HasBlockHooks<H> ? simt::any_in_block(stop) : warp.ballot(stop);
      if (stopped == 0) continue;
      // Whatever was posted before the stop is visible to every lane's last pass.
      simt::fence<simt::acquire>();
      HasBlockHooks<H> ? simt::sync_block() : warp.sync();
    }
    heap.leave();
    const std::uint64_t by_warp = warp.sums(served).total;
    if (warp.leads() && by_warp != 0) simt::fetch_add(Duty::tally(*boxes.control), by_warp);
  }

 private:
  SIMT_FN static bool must_stop(const Mailboxes& boxes, std::uint64_t elapsed_ns) {
    Control& control = *boxes.control;
    if (elapsed_ns > boxes.patience_ns) {
      control.give_up();
    } else if (elapsed_ns > boxes.first_client_ns && simt::load(&control.signed_in) == 0) {
      simt::store(&control.arrivals, Control::never_met);
      control.give_up();
    }
    return simt::load(&control.stop) != 0;
  }

  /// The mailboxes `first`, `first + stride` and so on.
  struct Share {
    std::uint64_t first;
    std::uint32_t stride;
  };

  /// Warps are dealt across the blocks, so that even a few requesters keep every SM at work.
  SIMT_FN static Share share_of(Crew crew, const Mailboxes& boxes) {
    const unsigned width = simt::min(simt::block_size(), simt::warp_size);
    const unsigned whole_warps = simt::block_size() / width;
    const std::uint32_t stride = whole_warps * crew.blocks * width;
    if (simt::warp_in_block() >= whole_warps) return {Duty::count(boxes), stride};
    return {(simt::warp_in_block() * crew.blocks + crew.block) * width + simt::lane(), stride};
  }

  /// One pass. Returns whether the warp found work.
  SIMT_FN static bool poll(PerThread<H>& heap, const Mailboxes& boxes, Share share,
                           simt::Lanes warp, std::uint64_t& served) {
    // Loads in flight together, so that a sparse pass is not one round trip for each mailbox.
    constexpr unsigned batch = 8;
    const auto read = [&](std::uint64_t index) {
      return index < Duty::count(boxes) ? simt::load(Duty::words(boxes) + index * boxes.spacing)
                                        : 0;
    };
    bool found = false;
    for (std::uint64_t start = 0; start < Duty::count(boxes); start += batch * share.stride) {
      const std::uint64_t first = start + share.first;
      std::uint64_t words[batch];
      for (unsigned step = 0; step < batch; ++step) words[step] = read(first + step * share.stride);
      std::uint32_t waiting = 0;
      std::uint64_t next_word = 0;
      for (unsigned step = batch; step-- > 0;) {
        if (!Duty::wants_service(words[step])) continue;
        waiting |= 1U << step;
        next_word = words[step];
      }
      // The vote keeps the lanes together, so that the allocator can aggregate them.
      while (warp.ballot(waiting != 0) != 0) {
        found = true;
        if (waiting == 0) continue;
        const std::uint64_t index = first + simt::lowest_bit(waiting) * share.stride;
        const std::uint64_t word = next_word;
        waiting &= waiting - 1;
        // Read again behind this request, since the allocator needs the batch's registers.
        if (waiting != 0) next_word = read(first + simt::lowest_bit(waiting) * share.stride);
        served += Duty::serve(heap, boxes, index, word) ? 1 : 0;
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
