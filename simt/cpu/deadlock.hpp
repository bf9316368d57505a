#pragma once

#include <list>
#include <string>

#include "simt/cpu/state.hpp"

namespace gpumalloc::simt::cpu {

/// One line that says what every unfinished thread waits for.
std::string describe_waits(const std::list<Block>& blocks);

}  // namespace gpumalloc::simt::cpu
