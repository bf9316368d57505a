#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace gpumalloc::simt::gpu {

/// Holds a stream back while the host queues events and a kernel, so that the interval between
/// the events leaves out the launch, which is about as long as the fastest kernels.
class Gate {
 public:
  Gate();
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate();

  /// The architecture that this build's code for the GPU was compiled for, as 90 for `compute_90`.
  [[nodiscard]] int architecture() const { return architecture_; }

  void close(cudaStream_t stream);
  void open();
  /// Once the stream is idle: whether the gate stopped waiting before it was opened, as it must
  /// where launches block the host.
  [[nodiscard]] bool gave_up() const;

  struct Flags {
    std::uint32_t open;
    std::uint32_t gave_up;
  };

 private:
  int architecture_ = 0;
  volatile Flags* flags_ = nullptr;  ///< Pinned, and mapped into the device.
};

}  // namespace gpumalloc::simt::gpu
