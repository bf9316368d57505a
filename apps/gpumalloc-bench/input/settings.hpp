#pragma once

#include <string>
#include <vector>

#include "apps/gpumalloc-bench/input/command_line.hpp"
#include "apps/gpumalloc-bench/input/parser.hpp"

// The options that have a value and are no axis. The command line and sweep files share these.
namespace gpumalloc::driver {

std::vector<Setting> settings_of(VerifyCommand& verify);
std::vector<Setting> settings_of(RunCommand& run);

/// `I/N`. Throws a UsageError about `flag`.
Shard parse_shard(const std::string& flag, const std::string& text);

}  // namespace gpumalloc::driver
