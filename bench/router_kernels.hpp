#pragma once

#include "simt/device.hpp"

namespace gpumalloc::bench {

/// Takes a `service::Census::Sheet`, and signs it as the application.
simt::Kernel sign_in_kernel();

}  // namespace gpumalloc::bench
