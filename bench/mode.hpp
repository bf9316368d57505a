#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpumalloc::bench {

/// Who asks.
enum class Grouping : std::uint8_t { thread, warp, block };

/// How the request reaches the allocator.
enum class Route : std::uint8_t { direct, waiting, futures };

struct Mode {
  std::string_view name;
  Grouping grouping;
  Route route;
  std::string_view description;
};

/// The first is the default, and the floor's.
inline constexpr std::array<Mode, 9> modes{{
    {"per-thread", Grouping::thread, Route::direct, "each thread calls the allocator"},
    {"per-warp", Grouping::warp, Route::direct, "one call for each warp's total"},
    {"per-block", Grouping::block, Route::direct, "one call for each block's total"},
    {"service", Grouping::thread, Route::waiting, "each thread asks the service and waits"},
    {"service-per-warp", Grouping::warp, Route::waiting, "each warp asks the service and waits"},
    {"service-per-block", Grouping::block, Route::waiting, "each block asks the service and waits"},
    {"async", Grouping::thread, Route::futures, "each thread posts a future to the service"},
    {"async-per-warp", Grouping::warp, Route::futures, "each warp posts a future to the service"},
    {"async-per-block", Grouping::block, Route::futures,
     "each block posts a future to the service"},
}};

}  // namespace gpumalloc::bench
