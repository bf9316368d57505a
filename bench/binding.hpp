#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "allocators/adaptors/group.hpp"
#include "allocators/adaptors/per_thread.hpp"
#include "allocators/concepts.hpp"
#include "allocators/service/fused.hpp"
#include "allocators/service/service.hpp"
#include "bench/backend.hpp"
#include "bench/population.hpp"
#include "bench/priming.hpp"
#include "simt/kernel.hpp"

// Compiles kernel bodies against an allocator's handle, and erases the types. A body has an `Args`
// struct and `static SIMT_FN void run(auto& client, const Population&, const Args&)`, which every
// thread of the launch enters.
namespace gpumalloc::bench {

struct Workload;

/// Bodies to bind per thread only.
template <class... Bodies>
struct Ungrouped {};

/// Bodies to bind in every grouping.
template <class... Bodies>
struct Grouped : Ungrouped<Bodies...> {};

/// Bodies to bind in every grouping, and also for the fused launch.
template <class... Bodies>
struct Fusable : Grouped<Bodies...> {};

/// Base of a body that stands for an application, whose own work needs more than 32 registers.
/// Squeezed into them, it would be timed for its spills, and for some backends only.
struct Application {
  static constexpr bool one_block_per_sm = true;
};

struct Microbenchmark {};

template <class Body, Grouping grouping, class H>
struct Bound
    : std::conditional_t<std::derived_from<Body, Application>, Application, Microbenchmark> {
  using Client =
      std::conditional_t<grouping == Grouping::thread, PerThread<H>,
                         detail::PackedGroup<H, std::conditional_t<grouping == Grouping::warp,
                                                                   WarpGroup, BlockGroup>>>;
  using Shared = typename Client::Shared;

  SIMT_FN static void run(Shared& shared, const H& handle, const Population& population,
                          const typename Body::Args& args) {
    // A constant offset of zero, which costs no instruction.
    run_as(shared, handle, population.seen_from(simt::block_in_row()), args);
  }

  SIMT_FN static void run_as(Shared& shared, const H& handle, const Population& population,
                             const typename Body::Args& args) {
    std::uint64_t requester = population.requester<grouping>();
    if constexpr (std::same_as<H, service::Client>) {
      handle.sign_in();
      // An idle lane's number is some member's too, and a mailbox has one writer.
      if (grouping == Grouping::thread && !population.takes_part()) requester = unnamed_requester;
    }
    Client client(handle, shared, requester);
    Body::run(client, population, args);
    client.leave();
  }
};

/// A body as the application of a fused kernel. The grouping is chosen at run time, so that the
/// allocator's code, which is most of such a kernel, is compiled once for all three.
template <class Body>
struct AnyGrouping {
  template <Grouping grouping>
  using As = Bound<Body, grouping, service::Client>;

  struct Shared {
    typename As<Grouping::thread>::Shared thread;
    typename As<Grouping::warp>::Shared warp;
    typename As<Grouping::block>::Shared block;
  };

  SIMT_FN static void run(Shared& shared, const service::Client& client, std::uint32_t block,
                          Grouping grouping, const Population& population,
                          const typename Body::Args& args) {
    const Population seen = population.seen_from(block);
    if (grouping == Grouping::thread) {
      As<Grouping::thread>::run_as(shared.thread, client, seen, args);
    } else if (grouping == Grouping::warp) {
      As<Grouping::warp>::run_as(shared.warp, client, seen, args);
    } else {
      As<Grouping::block>::run_as(shared.block, client, seen, args);
    }
  }
};

template <class H>
struct Drain {
  using Shared = typename PerThread<H>::Shared;

  SIMT_FN static void run(Shared& shared, const H& handle) {
    PerThread<H> client(handle, shared, 0);
    client.handle().drain();
    client.leave();
  }
};

template <class H>
struct CountLiveBytes {
  SIMT_FN static void run(H handle, std::int64_t* total) {
    if (const std::int64_t share = handle.live_bytes(); share != 0) simt::fetch_add(total, share);
  }
};

/// Puts the backend into a kernel's name. Profilers leave out namespaces and enclosing classes, so
/// the handle's type does not show it.
template <class Owner, class Functor>
struct For : Functor {};

/// Outside code was not written to fit 32 registers, and a plain kernel would not make it spill so.
template <class Owner, class Functor>
  requires(Owner::info.is_external())
struct For<Owner, Functor> : Functor {
  static constexpr bool one_block_per_sm = true;
};

template <class H, bool on_cpu, class Owner = H>
struct Binder {
  template <class Functor, class... Args>
  static simt::Kernel kernel() {
    if constexpr (on_cpu) {
      return simt::make_kernel<For<Owner, Functor>, H, Args...>();
    } else {
      return simt::make_gpu_kernel<For<Owner, Functor>, H, Args...>();
    }
  }

  template <Grouping grouping, class... Bodies>
  static void add([[maybe_unused]] KernelTable& table) {
    (table.emplace(KernelTable::key_type{typeid(Bodies), grouping},
                   kernel<Bound<Bodies, grouping, H>, Population, typename Bodies::Args>()),
     ...);
  }

  template <class... Bodies>
  static void bind(KernelTable& table, Ungrouped<Bodies...> /*bodies*/) {
    add<Grouping::thread, Bodies...>(table);
  }

  template <class... Bodies>
  static void bind(KernelTable& table, Grouped<Bodies...> /*bodies*/) {
    add<Grouping::thread, Bodies...>(table);
    add<Grouping::warp, Bodies...>(table);
    add<Grouping::block, Bodies...>(table);
  }

  template <class List>
  static void fuse(Backend& /*backend*/, List /*bodies*/) {}

  template <class... Bodies>
  static void fuse(Backend& backend, Fusable<Bodies...> /*bodies*/) {
    (backend.fused.emplace(
         typeid(Bodies),
         kernel<service::Fused<H, AnyGrouping<Bodies>>, service::Mailboxes, service::RoleAssignment,
                std::uint32_t, Grouping, Population, typename Bodies::Args>()),
     ...);
  }
};

/// `Lists` are `Grouped`, `Fusable` and `Ungrouped` lists of bodies.
template <Allocator A, class... Lists>
Backend make_backend(bool in_default_set) {
  using H = typename HeapOf<A>::Handle;
  using Bind = Binder<H, A::info.runs_on_cpu, A>;
  Backend backend{A::info, in_default_set, &make_heap<A>};
  if constexpr (A::info.is_floor) {
    // Each thread calls it directly, whatever the mode of the cases beside it.
    (Bind::bind(backend.kernels, Ungrouped(Lists{})), ...);
  } else {
    (Bind::bind(backend.kernels, Lists{}), ...);
    (Bind::fuse(backend, Lists{}), ...);
    backend.service = {Bind::template kernel<service::Manager<H>, service::Mailboxes>(),
                       Bind::template kernel<service::Collector<H>, service::Mailboxes>(),
                       simt::make_kernel<service::Meet<H>, service::Mailboxes>(),
                       simt::make_kernel<service::Stop<H>, service::Mailboxes>()};
  }
  if constexpr (A::info.needs_untimed_round) Bind::bind(backend.kernels, Grouped<Priming>{});
  if constexpr (Defers<H>) backend.drain = Bind::template kernel<Drain<H>>();
  if constexpr (CountsLiveBytes<H> && A::info.reuses_memory) {
    backend.count_live_bytes = Bind::template kernel<CountLiveBytes<H>, std::int64_t*>();
  }
  return backend;
}

/// Whether the kernels of the allocator `Other` are all that `A` needs.
template <class Other, class A>
concept Serves = std::same_as<typename HeapOf<Other>::Handle, typename HeapOf<A>::Handle> &&
                 (Other::info.runs_on_cpu || !A::info.runs_on_cpu) &&
                 (Other::info.needs_untimed_round || !A::info.needs_untimed_round) &&
                 (Other::info.reuses_memory == A::info.reuses_memory ||
                  !CountsLiveBytes<typename HeapOf<A>::Handle>);

/// Allocators that differ only on the host share the first one's kernels, which are slow to
/// compile.
template <class A, class Candidate, class... Rest>
struct KernelOwner : KernelOwner<A, Rest...> {};

template <class A, class Candidate, class... Rest>
  requires Serves<Candidate, A>
struct KernelOwner<A, Candidate, Rest...> {
  using Type = Candidate;
};

/// The allocators of one generated unit.
template <class... Allocators>
struct Backends {
  template <class... Lists>
  static void add(std::vector<Backend>& backends, bool in_default_set) {
    (backends.push_back(make<Allocators, Lists...>(in_default_set)), ...);
  }

 private:
  template <class A, class... Lists>
  static Backend make(bool in_default_set) {
    using Owner = typename KernelOwner<A, Allocators...>::Type;
    Backend backend = make_backend<Owner, Lists...>(in_default_set);
    backend.info = A::info;
    backend.make_heap = &make_heap<A>;
    return backend;
  }
};

template <class List>
KernelTable bind_to_service() {
  KernelTable table;
  Binder<service::Client, true>::bind(table, List{});
  return table;
}

}  // namespace gpumalloc::bench
