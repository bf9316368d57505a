#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>

#include "allocators/service/client.hpp"
#include "allocators/service/servers.hpp"
#include "simt/device.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::service {

/// The kernels would not run at the same time.
struct NeverMet : std::runtime_error {
  NeverMet()
      : std::runtime_error(
            "the service's kernels did not run together; unset CUDA_LAUNCH_BLOCKING and "
            "CUDA_DEVICE_MAX_CONNECTIONS=1, and use no tool that runs kernels one by one") {}
};

struct Config {
  std::uint64_t requesters = 1;
  std::uint32_t futures = 1;  ///< Outstanding allocations for each requester, at most 32.
  simt::Shape servers;        ///< Of the manager, and of the collector.
};

/// The four kernels that a service runs, bound to one type of handle.
struct Kernels {
  simt::Kernel manager;
  simt::Kernel collector;
  simt::Kernel meet;
  simt::Kernel stop;
};

// Templates, so that each allocator's unit has kernels of its own.
template <Handle H>
struct Meet {
  SIMT_FN static void run(const Mailboxes& boxes) { meet(boxes); }
};

template <Handle H>
struct Stop {
  SIMT_FN static void run(const Mailboxes& boxes) { simt::store(&boxes.control->stop, 1); }
};

/// Owns the mailboxes, and starts and stops the manager and the collector beside the main stream.
/// While they run, the host must not allocate or free device memory, or launch a kernel that is not
/// yet loaded: each of these waits for the servers to end.
class Service {
 public:
  /// `handle` points to the allocator's handle, which must outlive the service.
  Service(simt::Device& device, const Kernels& kernels, const void* handle, const Config& config)
      : device_(device),
        kernels_(kernels),
        handle_(handle),
        servers_(config.servers),
        words_(device.memory(), config.requesters * (config.futures + 1)),
        control_(device.memory(), 1),
        boxes_{words_.data() + config.requesters,
               words_.data(),
               control_.data(),
               config.requesters,
               config.futures,
               2 * static_cast<std::uint32_t>(config.servers.grid.count())} {
    words_.zero();
    // A first launch may load code or grow the stack, which cannot happen beside a running server.
    control_.zero();
    device_.run(kernels_.stop, one_thread, boxes_);
    device_.run(kernels_.meet, one_thread, boxes_);
    launch_servers();
    await_servers();
  }

  [[nodiscard]] Client client() const { return Client(boxes_); }

  /// Returns when the servers are polling. Throws NeverMet.
  void start() {
    control_.zero();
    launch_servers();
    device_.run(kernels_.meet, one_thread, boxes_);
    if (device_.memory().read(control_.data()).arrivals >= Control::never_met) {
      stop();
      throw NeverMet();
    }
  }

  /// After every client has flushed.
  void stop() {
    device_.run(kernels_.stop, one_thread, boxes_);
    await_servers();
  }

 private:
  static constexpr simt::Shape one_thread{};

  void launch_servers() {
    const std::array<const void*, 2> arguments{handle_, &boxes_};
    device_.launch(simt::Stream::manager, kernels_.manager, servers_, arguments);
    device_.launch(simt::Stream::collector, kernels_.collector, servers_, arguments);
  }

  void await_servers() {
    device_.synchronize(simt::Stream::manager);
    device_.synchronize(simt::Stream::collector);
  }

  simt::Device& device_;
  Kernels kernels_;
  const void* handle_;
  simt::Shape servers_;
  simt::Buffer<std::uint64_t> words_;
  simt::Buffer<Control> control_;
  Mailboxes boxes_;
};

}  // namespace gpumalloc::service
