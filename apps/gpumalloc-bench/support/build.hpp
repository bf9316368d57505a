#pragma once

#include <string_view>

namespace gpumalloc::driver {

/// This process's executable, even after a rebuild has replaced the file.
inline constexpr const char* own_executable = "/proc/self/exe";

std::string_view version();
/// Ends in `-dirty` if tracked files were modified. Empty if the sources were not a git checkout.
std::string_view commit();

}  // namespace gpumalloc::driver
