#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "apps/gpumalloc-bench/support/posix.hpp"

namespace gpumalloc::driver {

/// Whole messages over one end of a stream socket.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  /// If the other end has gone the message is dropped, and `receive` finds that out.
  void send(std::string_view message);
  /// Waits at most this long, and may return nothing sooner.
  std::optional<std::string> receive(std::chrono::milliseconds patience);
  /// The other end has gone, and its last whole message has been received.
  [[nodiscard]] bool ended() const { return ended_; }
  void close() { socket_ = {}; }

 private:
  std::optional<std::string> take_message();

  Descriptor socket_;
  std::string received_;
  bool ended_ = false;
};

}  // namespace gpumalloc::driver
