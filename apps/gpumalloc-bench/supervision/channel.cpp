#include "apps/gpumalloc-bench/supervision/channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

namespace gpumalloc::driver {
namespace {

using Length = std::uint64_t;

}  // namespace

void Channel::send(std::string_view message) {
  const Length length = message.size();
  std::string frame(reinterpret_cast<const char*>(&length), sizeof(length));
  try {
    write_all(socket_.get(), frame.append(message));
  } catch (const std::system_error& error) {
    const std::error_code code = error.code();
    if (code != std::errc::broken_pipe && code != std::errc::connection_reset) throw;
  }
}

std::optional<std::string> Channel::receive(std::chrono::milliseconds patience) {
  if (std::optional<std::string> message = take_message()) return message;

  pollfd readable{socket_.get(), POLLIN, 0};
  const int ready = ::poll(&readable, 1, static_cast<int>(patience.count()));
  if (ready < 0 && errno == EINTR) return std::nullopt;
  if (checked(ready, "poll") == 0) return std::nullopt;

  std::array<char, std::size_t{1} << 16> buffer{};
  const ssize_t count = ::read(socket_.get(), buffer.data(), buffer.size());
  ended_ = count == 0 || (count < 0 && errno == ECONNRESET);
  if (!ended_) received_.append(buffer.data(), static_cast<std::size_t>(checked(count, "read")));
  return take_message();
}

std::optional<std::string> Channel::take_message() {
  Length length = 0;
  if (received_.size() < sizeof(length)) return std::nullopt;
  std::memcpy(&length, received_.data(), sizeof(length));
  if (received_.size() - sizeof(length) < length) return std::nullopt;
  std::string message = received_.substr(sizeof(length), length);
  received_.erase(0, sizeof(length) + length);
  return message;
}

}  // namespace gpumalloc::driver
