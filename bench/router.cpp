#include "bench/router.hpp"

#include <algorithm>
#include <array>
#include <string>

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

class RouterBase : public Router {
 protected:
  RouterBase(const Launches& launches, const simt::SmSplit& granted)
      : launches_(launches), granted_(granted) {}

  [[nodiscard]] const Launches& launches() const { return launches_; }
  [[nodiscard]] const Case& spec() const { return launches_.rounds.spec(); }
  [[nodiscard]] simt::Device& device() const { return launches_.rounds.device(); }
  [[nodiscard]] unsigned sms(Stream role) const { return granted_.at(simt::index_of(role)); }

  void run(std::type_index body, simt::Shape shape, simt::Arguments arguments) const {
    device().launch(Stream::main, kernel(body), shape, arguments);
    device().synchronize(Stream::main);
  }

  [[nodiscard]] service::Config service_config() const {
    const Grouping grouping = spec().mode->grouping;
    const simt::Extent block{server_threads_per_sm(device())};
    const std::uint64_t launched = launches_.shape.grid.count() * launches_.shape.block.count();
    service::Config config{
        .requesters = launches_.population.requesters(grouping),
        .servers = {{sms(Stream::manager)}, block},
        .collectors = simt::Shape{{sms(Stream::collector)}, block},
        .sparse =
            grouping != Grouping::thread || launches_.population.group_size(Grouping::warp) < 4,
        .patience = std::chrono::duration<double>(launches_.rounds.options().timeout_seconds),
        .first_client = std::chrono::seconds(3)};
    if (spec().workload->idle_threads_free && launches_.population.members() < launched) {
      config.shared_frees = static_cast<std::uint32_t>(launched);
    }
    return config;
  }

  void report_sms(const service::SmUsage::Count& count) const {
    const std::array<std::string, simt::stream_count> names{"app_sms", "manager_sms",
                                                            "collector_sms"};
    for (std::size_t role = 0; role < names.size(); ++role) {
      if (granted_.at(role) == 0) continue;
      launches_.rounds.set_metric(names.at(role), count.by_role.at(role));
      launches_.rounds.set_metric(names.at(role) + "_granted", granted_.at(role));
    }
  }

  void report_service(const service::MailboxOwner& mailbox_owner) const {
    Rounds& rounds = launches_.rounds;
    const service::SmUsage::Count count = mailbox_owner.sm_usage().count();
    report_sms(count);
    rounds.set_metric("shared_sms", count.shared);
    rounds.set_metric("unfreed_blocks", static_cast<double>(mailbox_owner.unfreed()));
    if (count.shared != 0) rounds.add_caveat("some SMs ran more than one role; see shared_sms");
  }

 private:
  Launches launches_;
  simt::SmSplit granted_;
};

class DirectRouter final : public RouterBase {
 public:
  DirectRouter(const Launches& launches, const simt::SmSplit& granted)
      : RouterBase(launches, granted) {}

  [[nodiscard]] const simt::Kernel& kernel(std::type_index body) const override {
    return spec().backend->kernels.at({body, spec().mode->grouping});
  }

  void run_empty(std::type_index body, const void* args) override {
    const Population nobody;
    run(body, launches().shape,
        std::array<const void*, 3>{launches().heap.handle(), &nobody, args});
  }

  simt::Timing time(std::type_index body, const Population& population, const void* args) override {
    return device().time(kernel(body), launches().shape,
                         std::array<const void*, 3>{launches().heap.handle(), &population, args});
  }

  void report() override {
    if (sms(Stream::main) == 0) return;
    // A stand-in of the same shape, so that the timed kernels carry no instruction for this.
    const service::SmUsage sm_usage(device().memory());
    device().run(sign_in_kernel(), launches().shape, sm_usage.sheet());
    report_sms(sm_usage.count());
  }
};

class SplitRouter final : public RouterBase {
 public:
  SplitRouter(const Launches& launches, const simt::SmSplit& granted)
      : RouterBase(launches, granted),
        service_(device(), spec().backend->service, launches.heap.handle(), service_config()) {}

  [[nodiscard]] const simt::Kernel& kernel(std::type_index body) const override {
    return spec().workload->service_kernels.at({body, spec().mode->grouping});
  }

  void run_empty(std::type_index body, const void* args) override {
    const service::Client unconnected(service::Mailboxes{});
    const Population nobody;
    run(body, launches().shape, std::array<const void*, 3>{&unconnected, &nobody, args});
  }

  simt::Timing time(std::type_index body, const Population& population, const void* args) override {
    const service::Client client = service_.client();
    // The servers run for one phase at a time, so that they are gone while blocks are checked.
    service_.start();
    const simt::Timing timing = device().time(
        kernel(body), launches().shape, std::array<const void*, 3>{&client, &population, args});
    service_.stop();
    return timing;
  }

  [[nodiscard]] std::int64_t unfreed_blocks() const override {
    return service_.mailbox_owner().unfreed();
  }

  void report() override {
    report_service(service_.mailbox_owner());
    if (spec().backend->drain) {
      launches().rounds.add_caveat(
          "the servers also reclaim just before and after each phase, untimed");
    }
  }

 private:
  service::Service service_;
};

class FusedRouter final : public RouterBase {
 public:
  FusedRouter(const Launches& launches, const simt::SmSplit& granted)
      : RouterBase(launches, granted),
        mailbox_owner_(device().memory(), service_config()),
        roll_(device().memory(), 1) {}

  [[nodiscard]] const simt::Kernel& kernel(std::type_index body) const override {
    return spec().backend->fused.at(body);
  }

  void run_empty(std::type_index body, const void* args) override {
    service::Mailboxes unsigned_boxes = mailbox_owner_.mailboxes();
    unsigned_boxes.sm_usage = {};
    launch(body, unsigned_boxes, 0, launches().population, args,
           [&](simt::Shape shape, simt::Arguments arguments) { run(body, shape, arguments); });
  }

  simt::Timing time(std::type_index body, const Population& population, const void* args) override {
    simt::Timing timing;
    launch(body, mailbox_owner_.mailboxes(), launches().shape.grid.x, population, args,
           [&](simt::Shape shape, simt::Arguments arguments) {
             timing = device().time(kernel(body), shape, arguments);
           });
    return timing;
  }

  [[nodiscard]] std::int64_t unfreed_blocks() const override { return mailbox_owner_.unfreed(); }

  void report() override { report_service(mailbox_owner_); }

 private:
  template <class Start>
  void launch(std::type_index body, const service::Mailboxes& boxes, std::uint32_t app_blocks,
              const Population& population, const void* args, Start start) {
    const simt::Extent block = launches().shape.block;
    const unsigned blocks = device().resident_blocks(kernel(body), block);
    const unsigned per_sm = simt::divide_up(blocks, device().info().sms);
    const auto servers = static_cast<unsigned>(server_threads_per_sm(device()) / block.count());
    const service::RoleAssignment assignment{roll_.data(),
                                             sms(Stream::manager),
                                             sms(Stream::collector),
                                             sms(Stream::main),
                                             per_sm,
                                             std::min(std::max(servers, 1U), per_sm)};
    roll_.zero();
    mailbox_owner_.open();
    start({{blocks}, block},
          std::array<const void*, 7>{launches().heap.handle(), &boxes, &assignment, &app_blocks,
                                     &spec().mode->grouping, &population, args});
    if (mailbox_owner_.never_met()) {
      throw Unsupported(
          "the fused kernel's blocks were not all resident together, or left no SM for the "
          "application; give the process the whole device, or the service fewer SMs");
    }
    mailbox_owner_.close();
  }

  service::MailboxOwner mailbox_owner_;
  simt::Buffer<service::RoleAssignment::Roll> roll_;
};

}  // namespace

std::unique_ptr<Router> make_router(const Launches& launches, Launch launch,
                                    const simt::SmSplit& granted) {
  if (launches.rounds.spec().mode->route == Route::direct) {
    return std::make_unique<DirectRouter>(launches, granted);
  }
  if (launch == Launch::split) return std::make_unique<SplitRouter>(launches, granted);
  return std::make_unique<FusedRouter>(launches, granted);
}

}  // namespace gpumalloc::bench
