#pragma once

#include <string_view>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// A worker is this executable with this argument, a socket's number and a phase board's.
inline constexpr std::string_view worker_argument = "--internal-worker";

/// Answers requests until the supervisor closes the socket.
[[noreturn]] void serve(const bench::Registry& registry, int socket, int phase_board);

}  // namespace gpumalloc::driver
