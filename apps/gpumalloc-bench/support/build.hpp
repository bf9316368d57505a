#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpumalloc::driver {

/// This process's executable, even after a rebuild has replaced the file.
inline constexpr const char* own_executable = "/proc/self/exe";

std::string_view version();
/// Ends in `-dirty` if tracked files were modified. Empty if the sources were not a git checkout.
std::string_view commit();
/// FNV-1a of the executable: it tells builds apart, and is no signature. Empty if unreadable.
std::string binary_hash();
/// The names of the project's own backends, whether this build has them or not.
std::vector<std::string_view> built_in_backends();

}  // namespace gpumalloc::driver
