#pragma once

#include <cstdint>

#include "bench/population.hpp"

namespace gpumalloc::bench {

/// The untimed round of a backend that cannot be timed on a new heap: one launch takes blocks of
/// the members' sizes, and another frees them.
struct Priming {
  struct Args {
    void** blocks = nullptr;  ///< `held` for each member.
    std::uint64_t held = 0;
    bool frees = false;
  };

  template <class Client>
  SIMT_FN static void run(Client& client, const Population& population, const Args& args) {
    for (std::uint64_t index = 0; index < args.held; ++index) {
      void* none = nullptr;
      void*& block =
          population.takes_part() ? args.blocks[population.member() * args.held + index] : none;
      if (args.frees) {
        client.free(block);
      } else {
        block = client.malloc(population.size());
      }
    }
  }
};

}  // namespace gpumalloc::bench
