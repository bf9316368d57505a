#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>
#include "apps/gpumalloc-bench/results/result.hpp"
#include "apps/gpumalloc-bench/support/posix.hpp"
#include "bench/registry.hpp"

// What the supervisor and a worker say to each other. They are one executable, so an index means
// the same registry entry in both.
namespace gpumalloc::driver {

/// The first request, answered by a DeviceInfo or DeviceMissing.
struct OpenDevice {
  simt::Executor executor = simt::Executor::cpu;
  int index = 0;
};

/// Answered by a Result or a Failure, after any number of MetricValues.
struct RunCase {
  std::optional<std::size_t> backend;
  std::size_t workload = 0;
  std::size_t mode = 0;
  bench::Params params;
  bench::Sampling sampling;
  bench::RunOptions options;
};

/// Answered by a Verdict or a Failure, after any number of MetricValues.
struct RunCheck {
  std::size_t backend = 0;
  std::size_t check = 0;
  std::uint64_t seed = 0;
};

using Request = std::variant<OpenDevice, RunCase, RunCheck>;

struct DeviceMissing {
  std::string reason;
  std::size_t gpus_found = 0;
};

/// Sent at once, so that a crash does not take it along.
struct MetricValue {
  std::string name;
  double value = 0;
};

/// Why a job has no result.
struct Failure {
  std::string status;
  std::string message;
  bool spoils_worker = true;  ///< Its memory or its context may be damaged.
};

using Reply =
    std::variant<simt::DeviceInfo, DeviceMissing, MetricValue, Failure, Result, bench::Verdict>;

/// Whole Requests or Replies over one end of a stream socket.
class Channel {
 public:
  explicit Channel(Descriptor socket = {}) : socket_(std::move(socket)) {}

  /// If the other end has gone the message is dropped, and `receive` finds that out.
  template <class Message>
  void send(const Message& message);
  /// Waits at most this long, and may return nothing sooner.
  template <class Message>
  std::optional<Message> receive(std::chrono::milliseconds longest);
  /// The other end has gone, and its last whole message has been received.
  [[nodiscard]] bool ended() const { return ended_; }

 private:
  void read_more(std::chrono::milliseconds longest);

  Descriptor socket_;
  std::string received_;
  std::ptrdiff_t whole_lines_ = 0;  ///< In `received_`.
  bool ended_ = false;
};

/// The name of a worker's current phase, and its count of rounds, in memory shared with the
/// supervisor. Unlike a message it costs no system call and wakes nobody beside a timed kernel, and
/// it outlives a crash.
class PhaseBoard {
 public:
  PhaseBoard();
  /// The board that another process made.
  explicit PhaseBoard(Descriptor memory);
  PhaseBoard(const PhaseBoard&) = delete;
  PhaseBoard& operator=(const PhaseBoard&) = delete;
  ~PhaseBoard();

  [[nodiscard]] int descriptor() const { return memory_.get(); }
  /// One process posts at a time.
  void post(std::string_view phase);
  [[nodiscard]] std::string read() const;
  void count_round();
  [[nodiscard]] unsigned rounds() const;

 private:
  struct Slots;

  Descriptor memory_;
  Slots* slots_;
};

}  // namespace gpumalloc::driver
