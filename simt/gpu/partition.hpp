#pragma once

#include <cuda.h>

#include <array>
#include <memory>

#include "simt/device.hpp"
#include "simt/gpu/owned.hpp"

namespace gpumalloc::simt::gpu {

/// How a GPU's SMs can be dealt out. All zero if the driver has no green contexts.
SmGroups sm_groups(int device);

/// A green context and a stream in it for each count that is not zero, on disjoint SMs.
class Partition {
 public:
  Partition(int device, const SmSplit& wanted);

  [[nodiscard]] const SmSplit& wanted() const { return wanted_; }
  [[nodiscard]] const SmSplit& granted() const { return granted_; }
  /// Null for a stream that is not confined.
  [[nodiscard]] cudaStream_t stream(Stream stream) const {
    return streams_.at(index_of(stream)).get();
  }

 private:
  struct DestroyContext {
    void operator()(CUgreenCtx context) const;
  };

  SmSplit wanted_;
  SmSplit granted_{};
  std::array<std::unique_ptr<CUgreenCtx_st, DestroyContext>, stream_count> contexts_;
  std::array<Owned<cudaStream_t>, stream_count> streams_;  ///< Destroyed before their contexts.
};

}  // namespace gpumalloc::simt::gpu
