#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>

#include "allocators/service/mailboxes.hpp"
#include "allocators/service/sm_usage.hpp"
#include "simt/device.hpp"

namespace gpumalloc::service {

/// The service's blocks and the application's would not run at the same time.
struct NeverMet : std::runtime_error {
  NeverMet()
      : std::runtime_error(
            "the service's kernels did not run together; unset CUDA_LAUNCH_BLOCKING and "
            "CUDA_DEVICE_MAX_CONNECTIONS=1, and use no tool that runs kernels one by one") {}
};

/// Somebody gave up waiting after the start. Requests since then got null, and frees were lost.
struct Stalled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Config {
  std::uint64_t requesters = 1;
  /// Outstanding allocations for each requester, and as many frees. At most `most_futures`.
  std::uint32_t futures = 1;
  simt::Shape servers;  ///< Of the manager in a split launch, and by default of the collector.
  std::optional<simt::Shape> collectors;
  /// Neighbouring requesters are in different warps, and would get in each other's way if their
  /// mailboxes were side by side.
  bool sparse = false;
  /// The longest from a start to its stop.
  std::chrono::duration<double> patience = std::chrono::hours(1);
  /// From a start until a client calls `sign_in`, for an application that does.
  std::optional<std::chrono::duration<double>> first_client;
  /// Mailboxes through which threads that are not requesters free, by their index. At least one.
  std::uint32_t shared_frees = simt::warp_size;
};

/// Owns the mailboxes, and the books of every run of the service that uses them.
class MailboxOwner {
 public:
  MailboxOwner(simt::Memory& memory, const Config& config)
      : words_(memory, 2 * words_of_one_kind(config) +
                           std::uint64_t{shared_frees(config)} * spacing(config)),
        control_(memory, 1),
        sm_usage_(memory),
        boxes_{words_.data(),
               words_.data() + words_of_one_kind(config),
               control_.data(),
               config.requesters,
               shared_frees(config),
               config.futures,
               static_cast<std::uint32_t>(config.servers.grid.count() +
                                          config.collectors.value_or(config.servers).grid.count()),
               spacing(config),
               nanoseconds(config.patience),
               nanoseconds(config.first_client.value_or(config.patience)),
               sm_usage_.sheet()} {
    words_.zero();
    memory.write(control_.data(), Control{.stop = 1});
  }

  [[nodiscard]] const Mailboxes& mailboxes() const { return boxes_; }
  [[nodiscard]] const SmUsage& sm_usage() const { return sm_usage_; }
  /// Blocks that the manager has handed out and the collector has not had back, as of `close`.
  [[nodiscard]] std::int64_t unfreed() const { return unfreed_; }

  /// Before the servers are launched.
  void open() {
    stalled_before_ = forget_stall(control());
    control_.zero();
  }
  [[nodiscard]] bool never_met() const { return control().arrivals >= Control::never_met; }

  /// After they have ended. Throws NeverMet or Stalled.
  void close() {
    const Control last = control();
    unfreed_ += static_cast<std::int64_t>(last.allocated - last.freed);
    const bool stalled = forget_stall(last) || stalled_before_;
    stalled_before_ = false;
    if (last.arrivals >= Control::never_met) throw NeverMet();
    if (stalled) {
      throw Stalled(
          "the service was not running, or ran out of patience; start it before its clients, load "
          "their kernels before that, and allow it enough time");
    }
  }

 private:
  static std::uint64_t nanoseconds(std::chrono::duration<double> time) {
    return static_cast<std::uint64_t>(time.count() * 1e9);
  }

  static std::uint32_t shared_frees(const Config& config) {
    return std::max(config.shared_frees, 1U);
  }

  /// Up to a cache line each, while that leaves the servers little to scan.
  static std::uint32_t spacing(const Config& config) {
    constexpr std::uint64_t most_words = 1U << 17;
    const std::uint64_t room =
        most_words / (config.requesters * config.futures + shared_frees(config) / 2 + 1);
    return config.sparse ? std::bit_floor(std::clamp<std::uint32_t>(room, 1, 16)) : 1;
  }

  static std::uint64_t words_of_one_kind(const Config& config) {
    // Whole cache lines, so that the manager and the collector poll different ones.
    return simt::round_up(config.requesters * checked_futures(config.futures) * spacing(config),
                          16);
  }

  /// Returns whether there was one. The next run would answer its request in place of a new one.
  bool forget_stall(const Control& seen) {
    if (seen.stalled == 0) return false;
    words_.zero();
    control_.memory().write(&control_.data()->stalled, 0U);
    return true;
  }

  [[nodiscard]] Control control() const { return control_.memory().read(control_.data()); }

  simt::Buffer<std::uint64_t> words_;
  simt::Buffer<Control> control_;
  SmUsage sm_usage_;
  Mailboxes boxes_;
  std::int64_t unfreed_ = 0;
  bool stalled_before_ = false;  ///< A client came before the start.
};

}  // namespace gpumalloc::service
