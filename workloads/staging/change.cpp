#include "workloads/staging/change.hpp"

#include "simt/kernel.hpp"

namespace gpumalloc::workloads::tiles {
namespace {

struct ChangeTile {
  SIMT_FN static void run(const Job& job) {
    for (std::size_t word = simt::thread_index(); word < job.words; word += simt::thread_count()) {
      job.tile[word] = job.change.of(job.tile[word]);
    }
  }
};

}  // namespace

simt::Kernel change_kernel() { return simt::make_kernel<ChangeTile, Job>(); }

}  // namespace gpumalloc::workloads::tiles
