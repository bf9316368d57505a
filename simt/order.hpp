#pragma once

#include <cstdint>

namespace gpumalloc::simt {

/// Memory orders, at device scope. `seq_cst` is for fences only.
enum Order : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

}  // namespace gpumalloc::simt
