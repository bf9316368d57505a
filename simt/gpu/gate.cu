#include "simt/gpu/gate.hpp"

#include "simt/gpu/check.hpp"
#include "simt/wait.hpp"

namespace gpumalloc::simt::gpu {
namespace {

constexpr std::uint64_t patience_ns = 100'000'000;

__global__ void gate(volatile Gate::Flags* flags) {
  const Deadline deadline(patience_ns);
  while (flags->open == 0) {
    if (deadline.passed()) {
      flags->gave_up = 1;
      return;
    }
  }
}

}  // namespace

Gate::Gate() {
  // Also shows at once whether this build has code that the GPU can run.
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, gate), "loading a kernel");
  architecture_ = attributes.ptxVersion;
  void* pinned = nullptr;
  check(cudaHostAlloc(&pinned, sizeof(Flags), cudaHostAllocMapped), "allocating the gate");
  flags_ = static_cast<Flags*>(pinned);
}

Gate::~Gate() { check_quietly(cudaFreeHost(const_cast<Flags*>(flags_)), "freeing the gate"); }

void Gate::close(cudaStream_t stream) {
  flags_->open = 0;
  flags_->gave_up = 0;
  gate<<<1, 1, 0, stream>>>(flags_);
  check(cudaGetLastError(), "launching the gate");
}

void Gate::open() { flags_->open = 1; }

bool Gate::gave_up() const { return flags_->gave_up != 0; }

}  // namespace gpumalloc::simt::gpu
