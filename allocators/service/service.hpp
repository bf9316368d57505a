#pragma once

#include <array>

#include "allocators/service/client.hpp"
#include "allocators/service/mailbox_owner.hpp"
#include "allocators/service/servers.hpp"
#include "simt/device.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::service {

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
  SIMT_FN static void run(const Mailboxes& boxes) {
    // Release: the earlier kernels' frees come before the collector's last pass.
    simt::store<simt::release>(&boxes.control->stop, 1);
  }
};

/// The split launch: starts and stops the manager and the collector as kernels beside the main
/// stream. `Device::confine` gives them SMs of their own. While they run, the host must not
/// allocate or free device memory, or launch a kernel that is not yet loaded: each of these waits
/// for the servers to end.
class Service {
 public:
  /// `handle` points to the allocator's handle, which must outlive the service.
  Service(simt::Device& device, const Kernels& kernels, const void* handle, const Config& config)
      : device_(device),
        kernels_(kernels),
        handle_(handle),
        managers_(config.servers),
        collectors_(config.collectors.value_or(config.servers)),
        mailbox_owner_(device.memory(), config) {
    // A first launch may load code or grow the stack, which cannot happen beside a running server.
    // One party never comes, so these end at once.
    device_.run(kernels_.stop, one_thread, mailbox_owner_.mailboxes());
    launch_servers();
    await_servers();
    device_.run(kernels_.meet, one_thread, mailbox_owner_.mailboxes());
  }

  [[nodiscard]] Client client() const { return Client(mailbox_owner_.mailboxes()); }
  [[nodiscard]] const MailboxOwner& mailbox_owner() const { return mailbox_owner_; }

  /// Returns when all of the servers are running. Throws NeverMet.
  void start() {
    mailbox_owner_.open();
    launch_servers();
    device_.run(kernels_.meet, one_thread, mailbox_owner_.mailboxes());
    if (mailbox_owner_.never_met()) stop();
  }

  /// After the clients' kernels. The collector first serves the frees that are left. Throws
  /// Stalled.
  void stop() {
    device_.run(kernels_.stop, one_thread, mailbox_owner_.mailboxes());
    await_servers();
    mailbox_owner_.close();
  }

 private:
  static constexpr simt::Shape one_thread{};

  void launch_servers() {
    const std::array<const void*, 2> arguments{handle_, &mailbox_owner_.mailboxes()};
    device_.launch(simt::Stream::manager, kernels_.manager, managers_, arguments);
    device_.launch(simt::Stream::collector, kernels_.collector, collectors_, arguments);
  }

  void await_servers() {
    device_.synchronize(simt::Stream::manager);
    device_.synchronize(simt::Stream::collector);
  }

  simt::Device& device_;
  Kernels kernels_;
  const void* handle_;
  simt::Shape managers_;
  simt::Shape collectors_;
  MailboxOwner mailbox_owner_;
};

}  // namespace gpumalloc::service
