#pragma once

#include <cstdint>

#include "allocators/reclaim/reclaimer.hpp"
#include "bench/binding.hpp"
#include "workloads/reclaim/operations.hpp"

namespace gpumalloc::workloads {
namespace readers {

/// A pool that counts the nodes it gets back. If it `stamps` them, a reader notices even when the
/// heap would not reuse them for a while.
template <reclaim::Pool P>
struct Watched : P {
  Ledger::Pending* pending;
  bool stamps;

  SIMT_FN void free(void* node) const {
    if (stamps) simt::store(&Node::at(reinterpret_cast<std::uintptr_t>(node))->stamp, Node::freed);
    simt::fetch_add(&pending->reclaimed, 1);
    P::free(node);
  }
};

/// Every step of a round, with every reclaimer, so that each backend compiles one kernel.
struct Steps {
  struct Shared {
    reclaim::Limbo limbo;
    Ledger::Pending pending;
  };

  struct Args {
    const Plan& plan;
    const reclaim::Domain& domain;
    Shared& shared;
  };

  template <class H>
  SIMT_FN static void run(PerThread<H>& heap, const bench::Population& population,
                          const Args& args) {
    const Plan& plan = args.plan;
    if (plan.step == Step::run || plan.step == Step::drain) {
      if constexpr (reclaim::Pool<H>) {
        work(heap, heap.handle(), population, args);
      } else {
        // The host gives the table room for all, so that the heap holds nothing but nodes.
        const reclaim::Recorded<PerThread<H>, /*borrows=*/false> pool{&heap, args.domain.records};
        work(heap, pool, population, args);
      }
    } else if (population.takes_part()) {
      for (std::uint32_t list = population.member(); list < plan.map.lists();
           list += plan.members) {
        plan.step == Step::build ? build_list(heap, plan, list) : demolish_list(heap, plan, list);
      }
    }
  }

 private:
  /// Without DEBR the loop has no barrier, and no call of the reclaimer.
  template <class Heap, class P>
  SIMT_FN static void work(Heap& heap, const P& bare_pool, const bench::Population& population,
                           const Args& args) {
    const Plan& plan = args.plan;
    Ledger::Pending& pending = args.shared.pending;
    reclaim::Debr debr(Watched<P>{bare_pool, &pending, plan.stamps}, args.domain);
    const bool uses_debr = plan.fate == Fate::limbo;
    const auto retire = [&](Node* node) {
      simt::fetch_add(&pending.retired, 1);
      if (uses_debr) debr.free(node);
      if (plan.fate == Fate::freed_at_once) debr.pool().free(node);
    };
    std::uint32_t epoch = 0;
    const auto account = [&] {
      const std::uint32_t now = uses_debr ? debr.epoch() : 0;
      plan.ledger.enter(pending, epoch, now);
      epoch = now;
    };

    if (simt::thread_in_block() == 0) pending = {};
    simt::sync_block();
    if (uses_debr) {
      debr.enter(args.shared.limbo);
      epoch = debr.epoch();
    }
    const bool takes_part = population.takes_part();
    Worker worker(plan, population.member(),
                  simt::Lanes(simt::Lanes::whole_warp().ballot(takes_part)));
    for (std::uint32_t done = 0, due = plan.between_checkpoints; done < plan.operations; ++done) {
      if (takes_part) worker.operate(done, heap, retire);
      if (--due != 0) continue;
      due = plan.between_checkpoints;
      heap.checkpoint();
      if (!uses_debr) continue;
      debr.checkpoint();
      account();
    }
    if (plan.step == Step::drain) debr.drain();
    simt::sync_block();
    account();
    if (uses_debr) debr.leave();
  }
};

/// The heap under a backend's handle, and the domain to use with it.
template <class H>
struct Parts {
  using Heap = H;
  SIMT_FN static H heap(const H& handle) { return handle; }
  SIMT_FN static const reclaim::Domain& domain(const H& /*handle*/, const Plan& plan) {
    return plan.domain;
  }
};

/// A backend that has DEBR already is not given a second one, and under `none` goes without.
template <class P>
struct Parts<reclaim::Debr<P>> {
  using Heap = P;
  SIMT_FN static const P& heap(const reclaim::Debr<P>& handle) { return handle.pool(); }
  SIMT_FN static const reclaim::Domain& domain(const reclaim::Debr<P>& handle,
                                               const Plan& /*plan*/) {
    return handle.domain();
  }
};

}  // namespace readers

/// Writers replace the nodes of a lock-free map while readers traverse them.
struct Reclaim {
  struct ReadAndReplace {
    using Args = readers::Plan;
  };
  using Kernels = bench::Ungrouped<ReadAndReplace>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads

/// This body needs shared memory of its own, and a handle whose hooks have not been called.
template <class H>
struct gpumalloc::bench::Bound<gpumalloc::workloads::Reclaim::ReadAndReplace,
                               gpumalloc::bench::Grouping::thread, H> {
  using Parts = workloads::readers::Parts<H>;
  using Steps = workloads::readers::Steps;
  using Inner = Bound<Steps, Grouping::thread, typename Parts::Heap>;
  static constexpr simt::Role role = simt::Role::application;

  struct Shared {
    typename Inner::Shared heap;
    Steps::Shared steps;
  };

  SIMT_FN static void run(Shared& shared, const H& handle, const Population& population,
                          const workloads::readers::Plan& plan) {
    Inner::run(shared.heap, Parts::heap(handle), population,
               {plan, Parts::domain(handle, plan), shared.steps});
  }
};
