#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "apps/gpumalloc-bench/input/parser.hpp"

// The options that have a value and are no axis. The command line and sweep files share these.
namespace gpumalloc::driver {

/// How long a case is measured.
inline constexpr std::array<std::string_view, 4> effort_keys{"samples", "max-noise", "max-time",
                                                             "timeout"};

std::vector<Setting> settings_of(VerifyCommand& verify);
std::vector<Setting> settings_of(RunCommand& run);

/// From a result's `effort`. Throws UsageError.
Effort read_effort(const std::map<std::string, std::string>& stated);

/// `I/N`. Throws a UsageError about `flag`.
Shard parse_shard(const std::string& flag, const std::string& text);

}  // namespace gpumalloc::driver
