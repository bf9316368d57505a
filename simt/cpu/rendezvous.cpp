#include "simt/cpu/rendezvous.hpp"

#include <utility>
#include <vector>

#include "simt/cpu/happens_before.hpp"

namespace gpumalloc::simt::cpu {
namespace {

std::uint32_t lanes_where(Warp& warp, std::uint32_t among, auto test) {
  std::uint32_t found = 0;
  for_each_lane(warp, among, [&](Thread& lane) { found |= test(lane) ? lane.bit() : 0; });
  return found;
}

void compute_results(Warp& warp, std::uint32_t group, Collective kind) {
  std::uint64_t common = 0;
  if (kind == Collective::ballot) {
    common = lanes_where(warp, group, [](const Thread& lane) { return lane.value != 0; });
  }

  std::uint32_t matched = 0;
  for_each_lane(warp, group, [&](Thread& lane) {
    if (lane.collective != kind) throw Error("lanes of one mask are in different collectives");
    if (kind == Collective::shuffle) {
      if (lane.source >= warp_size || (group >> lane.source & 1) == 0) {
        throw Error("a shuffle reads a lane that takes no part");
      }
      lane.result = warp.lanes[lane.source].value;
    } else if (kind != Collective::match) {
      lane.result = common;
    } else if ((matched & lane.bit()) == 0) {
      const std::uint32_t same = lanes_where(
          warp, group & ~matched, [&](const Thread& other) { return other.value == lane.value; });
      for_each_lane(warp, same, [&](Thread& other) { other.result = same; });
      matched |= same;
    }
  });
}

/// Completes the collective that `member` is in, if everybody has arrived.
bool try_complete(Scheduler& scheduler, Thread& member) {
  Warp& warp = *member.warp;
  const std::uint32_t group = member.partners & warp.alive;
  if ((warp.in_collective & group) != group) return false;
  // A lane may still be in an earlier collective with other partners.
  const auto agrees = [&](const Thread& lane) { return lane.partners == member.partners; };
  if (lanes_where(warp, group, agrees) != group) return false;

  compute_results(warp, group, member.collective);
  if (tracks_order && member.collective == Collective::sync) {
    std::vector<Thread*> lanes;
    for_each_lane(warp, group, [&](Thread& lane) { lanes.push_back(&lane); });
    note_barrier(lanes);
  }
  warp.in_collective &= ~group;
  for_each_lane(warp, group, [&](Thread& lane) { scheduler.wake(lane); });
  return true;
}

void open_barrier(Scheduler& scheduler, Block& block) {
  block.at_barrier = 0;
  const unsigned votes = std::exchange(block.votes, 0);
  std::vector<Thread*> met;
  for (Thread& thread : block.threads) {
    if (thread.state != Thread::State::barrier) continue;
    thread.result = votes;
    scheduler.wake(thread);
    if (tracks_order) met.push_back(&thread);
  }
  note_barrier(met);
}

}  // namespace

void release_gathered(Scheduler& scheduler, Warp& warp) {
  // Lanes that are still running usually get time to catch up, as when a warp reconverges.
  if (warp.gathering == 0 || (warp.ready != 0 && !scheduler.one_in(8))) return;
  while (warp.gathering != 0) {
    const Thread& first = warp.lanes[lowest_bit(warp.gathering)];
    std::uint32_t group = lanes_where(
        warp, warp.gathering, [&](const Thread& lane) { return lane.address == first.address; });
    if (scheduler.one_in(scheduler.schedule().split_one_in)) {
      group &= scheduler.random() | first.bit();
    }
    warp.gathering &= ~group;
    for_each_lane(warp, group, [&](Thread& lane) {
      lane.result = group;
      scheduler.wake(lane);
    });
  }
}

void leave_rendezvous(Scheduler& scheduler, Thread& thread) {
  Warp& warp = *thread.warp;
  warp.alive &= ~thread.bit();
  for_each_lane(warp, warp.in_collective, [&](Thread& lane) {
    if (lane.state == Thread::State::collective) try_complete(scheduler, lane);
  });
  Block& block = *warp.block;
  if (--block.alive == block.at_barrier) open_barrier(scheduler, block);
}

std::uint32_t active_lanes() {
  Scheduler& scheduler = Scheduler::instance();
  Thread& thread = scheduler.current();
  thread.address = __builtin_return_address(0);
  thread.warp->gathering |= thread.bit();
  scheduler.suspend(Thread::State::gathering);
  return static_cast<std::uint32_t>(thread.result);
}

std::uint64_t warp_collective(Collective kind, std::uint32_t lanes, std::uint64_t value,
                              unsigned source) {
  Scheduler& scheduler = Scheduler::instance();
  Thread& thread = scheduler.current();
  if ((lanes & thread.bit()) == 0) throw Error("a lane is missing from its own collective's mask");
  thread.collective = kind;
  thread.partners = lanes;
  thread.value = value;
  thread.source = source;
  thread.warp->in_collective |= thread.bit();
  if (!try_complete(scheduler, thread)) scheduler.suspend(Thread::State::collective);
  return thread.result;
}

unsigned block_barrier(bool vote) {
  Scheduler& scheduler = Scheduler::instance();
  Thread& thread = scheduler.current();
  Block& block = *thread.warp->block;
  block.votes += vote ? 1 : 0;
  if (++block.at_barrier == block.alive) {
    thread.state = Thread::State::barrier;
    open_barrier(scheduler, block);
    // The last to arrive must not always be the first to leave.
    scheduler.suspend(Thread::State::ready);
  } else {
    scheduler.suspend(Thread::State::barrier);
  }
  return static_cast<unsigned>(thread.result);
}

}  // namespace gpumalloc::simt::cpu
