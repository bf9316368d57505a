#pragma once

#include "simt/device.hpp"

namespace gpumalloc::bench {

/// CUDA sets its built-in heap up only when a kernel first uses it. This makes it do so now.
void set_up_builtin_heap(simt::Device& device);

}  // namespace gpumalloc::bench
