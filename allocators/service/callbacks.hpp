#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "allocators/service/caller.hpp"
#include "allocators/service/mailboxes.hpp"
#include "simt/device.hpp"

namespace gpumalloc::service {

struct CallbackConfig {
  std::uint64_t requesters = 1;
  std::uint32_t futures = 1;  ///< Outstanding calls for each requester, at most `most_futures`.
  std::chrono::duration<double> patience = std::chrono::seconds(10);  ///< Of each `get`.
};

/// Host functions that kernels call by number. They run one at a time, on whichever thread calls
/// `poll`, and must not wait for the device.
class Callbacks {
 public:
  using Function = std::function<std::uint64_t(std::uint64_t argument)>;

  /// `mapped` is host memory that kernels can reach, such as `Device::mapped_memory`.
  Callbacks(simt::Memory& mapped, const CallbackConfig& config)
      : config_(config), boxes_(mapped, config.requesters * checked_futures(config.futures)) {
    boxes_.zero();
  }

  /// Returns the function's number: 0, then 1, and so on. Not while anybody polls.
  std::uint32_t add(Function function) {
    functions_.push_back(std::move(function));
    return static_cast<std::uint32_t>(functions_.size() - 1);
  }

  [[nodiscard]] Caller caller() const {
    return {boxes_.data(), config_.requesters, config_.futures,
            static_cast<std::uint64_t>(config_.patience.count() * 1e9)};
  }

  /// Answers the calls that are waiting.
  void poll() const noexcept {
    for (CallBox& box : std::span(boxes_.data(), boxes_.size())) {
      const std::atomic_ref low(box.low);
      const std::atomic_ref high(box.high);
      // The orders pair with those in Caller.
      const std::uint64_t last_word = high.load(std::memory_order_acquire);
      if (!CallBox::is_request(last_word)) continue;
      const CallResult result = answer({low.load(std::memory_order_relaxed), last_word});
      const CallBox reply = CallBox::pack(static_cast<std::uint32_t>(result.status), result.value);
      low.store(reply.low, std::memory_order_relaxed);
      high.store(reply.high, std::memory_order_release);
    }
  }

  /// Has a device poll beside its kernels for as long as it lives.
  class Serving {
   public:
    Serving(simt::Device& device, const Callbacks& callbacks) : device_(device) {
      device_.set_host_task([&callbacks] { callbacks.poll(); });
    }
    Serving(const Serving&) = delete;
    Serving& operator=(const Serving&) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): no device refuses an empty task.
    ~Serving() { device_.set_host_task({}); }

   private:
    simt::Device& device_;
  };

 private:
  [[nodiscard]] CallResult answer(CallBox request) const noexcept {
    if (request.code() >= functions_.size()) return {CallResult::Status::unknown_function};
    try {
      return {CallResult::Status::ok, functions_[request.code()](request.value())};
    } catch (...) {
      return {CallResult::Status::threw};
    }
  }

  CallbackConfig config_;
  simt::Buffer<CallBox> boxes_;
  std::vector<Function> functions_;
};

}  // namespace gpumalloc::service
