#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace gpumalloc::driver {

namespace exit_code {
inline constexpr int success = 0;
inline constexpr int case_failed = 1;
inline constexpr int bad_usage = 2;
/// The driver itself could not finish: an output was not written, or no worker would start.
inline constexpr int driver_failed = 3;
/// Plus the signal's number, as shells report it.
inline constexpr int interrupted = 128;
}  // namespace exit_code

/// Bad usage or input. It is thrown before any case runs.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;

  UsageError(std::string_view option, std::string_view cause)
      : std::runtime_error(std::string(option).append(": ").append(cause)) {}
};

}  // namespace gpumalloc::driver
