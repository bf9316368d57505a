#include "bench/router.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "allocators/service/fused.hpp"
#include "allocators/service/service.hpp"
#include "bench/kernels.hpp"

namespace gpumalloc::bench {
namespace {

using simt::Stream;

/// Enough to fill an SM with an allocator that needs 64 registers. Fibers that poll are dearer.
unsigned server_threads_per_sm(const simt::Device& device) {
  return device.info().executor == simt::Executor::gpu ? simt::largest_block : 128;
}

service::Config service_config(const Launches& launches) {
  const auto& [rounds, heap, population, shape, granted] = launches;
  const Grouping grouping = rounds.spec().mode->grouping;
  const simt::Extent block{server_threads_per_sm(rounds.device())};
  const std::uint64_t launched = shape.grid.count() * shape.block.count();
  service::Config config{
      .requesters = population.requesters(grouping),
      .servers = {{granted.at(simt::index_of(Stream::manager))}, block},
      .collectors = simt::Shape{{granted.at(simt::index_of(Stream::collector))}, block},
      .sparse = grouping != Grouping::thread || population.group_size(Grouping::warp) < 4,
      .patience = std::chrono::duration<double>(rounds.options().timeout_seconds),
      .first_client = std::chrono::seconds(3)};
  if (rounds.spec().workload->idle_threads_free && population.members() < launched) {
    config.shared_frees = static_cast<std::uint32_t>(launched);
  }
  return config;
}

void report_sms(Rounds& rounds, const simt::SmSplit& granted,
                const service::SmUsage::Count& count) {
  const std::array<std::string, simt::stream_count> names{"app_sms", "manager_sms",
                                                          "collector_sms"};
  for (std::size_t role = 0; role < names.size(); ++role) {
    if (granted.at(role) == 0) continue;
    rounds.set_metric(names.at(role), count.by_role.at(role));
    rounds.set_metric(names.at(role) + "_granted", granted.at(role));
  }
}

void report_service(Rounds& rounds, const simt::SmSplit& granted,
                    const service::MailboxOwner& mailbox_owner) {
  const service::SmUsage::Count count = mailbox_owner.sm_usage().count();
  report_sms(rounds, granted, count);
  rounds.set_metric("shared_sms", count.shared);
  rounds.set_metric("unfreed_blocks", static_cast<double>(mailbox_owner.unfreed()));
  if (count.shared != 0) rounds.add_caveat("some SMs ran more than one role; see shared_sms");
}

class DirectRouter final : public Router {
 public:
  using Router::Router;

  [[nodiscard]] const simt::Kernel& kernel(std::type_index body) const override {
    return spec().backend->kernels.at({body, spec().mode->grouping});
  }

  void run_empty(std::type_index body, const void* args) override {
    const Population nobody;
    heap.run(kernel(body), shape, &nobody, args);
  }

  simt::Timing time(std::type_index body, const Population& asking, const void* args) override {
    return device().time(kernel(body), shape,
                         std::array<const void*, 3>{heap.heap().handle(), &asking, args});
  }

  void report() override {
    if (sms(Stream::main) == 0) return;
    // A stand-in of the same shape, so that the timed kernels carry no instruction for this.
    const service::SmUsage sm_usage(device().memory());
    device().run(sign_in_kernel(), shape, sm_usage.sheet());
    report_sms(rounds, granted, sm_usage.count());
  }
};

class SplitRouter final : public Router {
 public:
  using Router::Router;

  [[nodiscard]] const simt::Kernel& kernel(std::type_index body) const override {
    return spec().workload->service_kernels.at({body, spec().mode->grouping});
  }

  void run_empty(std::type_index body, const void* args) override {
    const service::Client unconnected(service::Mailboxes{});
    const Population nobody;
    device().launch(Stream::main, kernel(body), shape,
                    std::array<const void*, 3>{&unconnected, &nobody, args});
    device().synchronize(Stream::main);
  }

  simt::Timing time(std::type_index body, const Population& asking, const void* args) override {
    const service::Client client = service_.client();
    // The servers run for one phase at a time, so that they are gone while blocks are checked.
    service_.start();
    const simt::Timing timing =
        device().time(kernel(body), shape, std::array<const void*, 3>{&client, &asking, args});
    service_.stop();
    return timing;
  }

  [[nodiscard]] std::int64_t unfreed_blocks() const override {
    return service_.mailbox_owner().unfreed();
  }

  void report() override {
    report_service(rounds, granted, service_.mailbox_owner());
    if (spec().backend->drain) {
      rounds.add_caveat("the servers also reclaim just before and after each phase, untimed");
    }
  }

 private:
  service::Service service_{device(), spec().backend->service, heap.heap().handle(),
                            service_config(*this)};
};

class FusedRouter final : public Router {
 public:
  using Router::Router;

  [[nodiscard]] const simt::Kernel& kernel(std::type_index body) const override {
    return spec().backend->fused.at(body);
  }

  void run_empty(std::type_index body, const void* args) override {
    service::Mailboxes unsigned_boxes = mailbox_owner_.mailboxes();
    unsigned_boxes.sm_usage = {};
    const auto [whole, assignment] = open(body);
    const std::uint32_t app_blocks = 0;
    heap.run(kernel(body), whole, &unsigned_boxes, &assignment, &app_blocks, &spec().mode->grouping,
             &population, args);
    close();
  }

  simt::Timing time(std::type_index body, const Population& asking, const void* args) override {
    const auto [whole, assignment] = open(body);
    const simt::Timing timing = device().time(
        kernel(body), whole,
        std::array<const void*, 7>{heap.heap().handle(), &mailbox_owner_.mailboxes(), &assignment,
                                   &shape.grid.x, &spec().mode->grouping, &asking, args});
    close();
    return timing;
  }

  [[nodiscard]] std::int64_t unfreed_blocks() const override { return mailbox_owner_.unfreed(); }

  void report() override { report_service(rounds, granted, mailbox_owner_); }

 private:
  /// Readies a launch that fills the device, and returns its shape and its roles.
  std::pair<simt::Shape, service::RoleAssignment> open(std::type_index body) {
    const unsigned blocks = device().resident_blocks(kernel(body), shape.block);
    const unsigned per_sm = simt::divide_up(blocks, device().info().sms);
    const auto servers =
        static_cast<unsigned>(server_threads_per_sm(device()) / shape.block.count());
    roll_.zero();
    mailbox_owner_.open();
    return {{{blocks}, shape.block},
            {roll_.data(), sms(Stream::manager), sms(Stream::collector), sms(Stream::main), per_sm,
             std::min(std::max(servers, 1U), per_sm)}};
  }

  void close() {
    if (mailbox_owner_.never_met()) {
      throw Unsupported(
          "the fused kernel's blocks were not all resident together, or left no SM for the "
          "application; give the process the whole device, or the service fewer SMs");
    }
    mailbox_owner_.close();
  }

  service::MailboxOwner mailbox_owner_{device().memory(), service_config(*this)};
  simt::Buffer<service::RoleAssignment::Roll> roll_{device().memory(), 1};
};

}  // namespace

std::unique_ptr<Router> make_router(const Launches& launches, Launch launch) {
  if (launches.rounds.spec().mode->route == Route::direct)
    return std::make_unique<DirectRouter>(launches);
  if (launch == Launch::split) return std::make_unique<SplitRouter>(launches);
  return std::make_unique<FusedRouter>(launches);
}

}  // namespace gpumalloc::bench
