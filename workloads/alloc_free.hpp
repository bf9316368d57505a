#pragma once

#include <cstddef>
#include <cstdint>

#include "bench/binding.hpp"
#include "bench/trial.hpp"

namespace gpumalloc::workloads {

/// Every member allocates one block in one kernel, and frees it in the next.
struct AllocFree {
  struct Blocks {
    void** pointers = nullptr;
    bench::Findings* findings = nullptr;
  };

  struct Alloc {
    using Args = Blocks;
    static constexpr unsigned calls_per_request = 1;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
      const std::size_t size = population.size();
      void* block = bench::get_counting_nulls(client, client.post(size), size, args.findings);
      if (population.takes_part()) args.pointers[population.member()] = block;
    }
  };

  struct Free {
    using Args = Blocks;
    static constexpr unsigned calls_per_request = 1;

    template <class Client>
    SIMT_FN static void run(Client& client, const bench::Population& population, const Args& args) {
      // Volatile, so that the pointer is still loaded where free does nothing with it.
      void* const volatile* pointers = args.pointers;
      client.free(population.takes_part() ? pointers[population.member()] : nullptr);
    }
  };

  using Kernels = bench::Fusable<Alloc, Free>;

  static bench::Workload describe() {
    return {"alloc-free",
            "what N simultaneous requests cost: an alloc kernel, then a free kernel",
            bench::with_placement(bench::request_options(), /*fusable=*/true),
            /*has_floor=*/true,
            &run,
            {}};
  }

  static void run(bench::Trial& trial) {
    const std::uint32_t members = trial.population().members();
    const simt::Buffer<void*> pointers(trial.memory(), members);
    const simt::Buffer<std::size_t> sizes(trial.memory(), trial.sizes().first(members));
    const bench::BlockList blocks{pointers.data(), sizes.data(), sizes.size(),
                                  trial.sizes().range().largest};
    const Blocks args{pointers.data(), trial.checker().findings()};

    trial.prepare<Alloc, Free>({});
    while (trial.next_round()) {
      trial.time<Alloc>("alloc", args);
      trial.check(blocks);
      trial.time<Free>("free", args);
    }
  }
};

}  // namespace gpumalloc::workloads
