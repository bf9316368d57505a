#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "bench/registry.hpp"

// The axes whose values come from files. Each reader adds a line to `summaries` that says what it
// read from each file, or throws a UsageError about the option.
namespace gpumalloc::driver {

/// It adds values to the option `size`, and is no param itself.
inline constexpr std::string_view histogram_axis = "size-histogram";

/// The option that a histogram may stand in for, or null.
const bench::Option* size_option(const bench::Workload& workload);

/// Like `parse_axis`, for files and `rmat:SCALE`. Files with the same graph are one value.
std::vector<bench::Value> read_graph_axis(const bench::Option& option, std::string_view list,
                                          std::vector<std::string>& summaries);

/// Files with the same bins are one value.
std::vector<bench::Value> read_histogram_axis(std::string_view list, bench::SizeRange limits,
                                              std::vector<std::string>& summaries);

/// Parts a list at its commas, except for those within the path of a file that exists.
std::vector<std::string> split_paths(std::string_view list,
                                     const std::filesystem::path& directory = {});

}  // namespace gpumalloc::driver
