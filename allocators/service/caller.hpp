#pragma once

#include <cstdint>

#include "allocators/concepts.hpp"
#include "simt/host_atomic.hpp"
#include "simt/thread.hpp"
#include "simt/wait.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::service {

struct CallResult {
  enum class Status : std::uint8_t {
    ok,
    unknown_function,
    threw,
    no_mailbox,  ///< The caller has none, or none that is free of an unanswered call.
    no_answer,   ///< The host is not serving, or took longer than its patience.
  };

  Status status = Status::ok;
  std::uint64_t value = 0;  ///< Zero unless `ok`.
};

/// A mailbox in host memory. Each word holds half of the argument or result, under a copy of the
/// header, so that a kernel can read both in one trip over the bus and tell whether they match.
struct alignas(16) CallBox {
  /// Below this in the header is a function's number, or without it a status.
  static constexpr std::uint32_t request_flag = 1U << 31;

  std::uint64_t low;
  std::uint64_t high;  ///< Written last.

  SIMT_FN static CallBox pack(std::uint32_t header, std::uint64_t value) {
    const std::uint64_t top = std::uint64_t{header} << 32;
    return {top | (value & 0xffffffff), top | value >> 32};
  }
  SIMT_FN static bool is_request(std::uint64_t word) { return (word >> 32 & request_flag) != 0; }
  [[nodiscard]] SIMT_FN std::uint32_t code() const { return high >> 32 & ~request_flag; }
  [[nodiscard]] SIMT_FN std::uint64_t value() const { return high << 32 | (low & 0xffffffff); }
};

/// A kernel's handle to the host's functions. No two threads may be one requester at a time, and
/// each must `get` its futures before its kernel ends.
class Caller {
 public:
  struct Future {
    std::uint32_t bit = 0;  ///< The mailbox it holds, if any.
    CallBox* box = nullptr;
  };

  Caller() = default;
  Caller(CallBox* boxes, std::uint64_t requesters, std::uint32_t futures, std::uint64_t patience_ns)
      : boxes_(boxes), requesters_(requesters), futures_(futures), patience_ns_(patience_ns) {}

  SIMT_FN void set_requester(std::uint64_t number) {
    if (number != requester()) used_ = 0;
    requester_ = number;
  }

  SIMT_FN Future post(std::uint32_t function, std::uint64_t argument) {
    const std::uint32_t idle = simt::low_bits(futures_) & ~outstanding_;
    if (idle == 0 || requester() >= requesters_) return {};
    const Future future{idle & (0 - idle),
                        boxes_ + (simt::lowest_bit(idle) * requesters_ + requester())};
    outstanding_ |= future.bit;
    // A call that an earlier kernel gave up on may still be running, and would answer this one.
    if ((used_ & future.bit) == 0 && CallBox::is_request(simt::load_from_host(&future.box->high))) {
      return {};
    }
    used_ |= future.bit;
    // A number that does not fit stays an unknown one.
    const std::uint32_t number = simt::min(function, CallBox::request_flag - 1);
    const CallBox request = CallBox::pack(CallBox::request_flag | number, argument);
    simt::store_to_host(&future.box->low, request.low);
    // Release: the other half, and what we wrote to host memory, come before the function runs.
    simt::store_to_host<simt::release>(&future.box->high, request.high);
    return future;
  }

  /// Once for each future.
  SIMT_FN CallResult get(Future future) {
    const auto together = simt::Lanes::active();
    const CallResult result = await(future);
    // Lanes that were answered apart would stay apart, and run the application's code in turns.
    together.sync();
    return result;
  }

 private:
  SIMT_FN CallResult await(Future future) {
    if (future.bit == 0) return {CallResult::Status::no_mailbox};
    const simt::Deadline deadline(patience_ns_);
    for (;;) {
      // Acquire: what the function wrote comes before our reads.
      const CallBox reply{simt::load_from_host(&future.box->low),
                          simt::load_from_host<simt::acquire>(&future.box->high)};
      if (!CallBox::is_request(reply.low | reply.high)) {
        outstanding_ &= ~future.bit;
        return {static_cast<CallResult::Status>(reply.code()), reply.value()};
      }
      // The mailbox stays held, lest a late reply be taken for another call's.
      if (deadline.passed()) return {CallResult::Status::no_answer};
      simt::pause("the host's reply");
    }
  }

  [[nodiscard]] SIMT_FN std::uint64_t requester() const {
    return requester_ != unnamed_requester ? requester_ : simt::thread_index();
  }

  CallBox* boxes_ = nullptr;
  std::uint64_t requesters_ = 0;
  std::uint32_t futures_ = 0;
  std::uint64_t patience_ns_ = 0;
  std::uint64_t requester_ = unnamed_requester;
  std::uint32_t outstanding_ = 0;
  std::uint32_t used_ = 0;
};

}  // namespace gpumalloc::service
