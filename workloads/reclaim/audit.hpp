#pragma once

#include <cstdint>

#include "bench/checker.hpp"
#include "simt/device.hpp"
#include "workloads/reclaim/map.hpp"

namespace gpumalloc::workloads::readers {

/// Checks, while no thread is at work on the map, that each list has its keys in order and intact.
/// Returns the sum of their versions, which is how many updates have taken effect. What it finds
/// wrong goes to the checker.
std::uint64_t audit(simt::Device& device, const Map& map, const bench::Checker& checker);

}  // namespace gpumalloc::workloads::readers
