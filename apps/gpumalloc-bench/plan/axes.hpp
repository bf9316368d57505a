#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>
#include "apps/gpumalloc-bench/plan/values.hpp"
#include "bench/registry.hpp"

// The options of the workloads, and their values.
namespace gpumalloc::driver {

/// What an input of `-` stands for.
inline constexpr const char* standard_input = "/dev/stdin";
/// It adds values to the option `size`, and is no param itself.
inline constexpr const char* histogram_axis = "size-histogram";

/// The options of every workload. Of those that share a name, the first stands for all.
std::vector<const bench::Option*> all_axes(const bench::Registry& registry);
/// Null if the workload lacks it.
const bench::Option* axis_of(const bench::Workload& workload, std::string_view name);
/// The option that a histogram may stand in for, or null.
const bench::Option* size_axis(const bench::Workload& workload);

/// Of those that are histograms.
std::size_t bins_in(const Values& values);

/// Parts a list at its commas, except for those within the path of a file that exists.
std::vector<std::string> split_paths(std::string_view list,
                                     const std::filesystem::path& directory = {});

/// Parses each text and reads each file once, however many grids have it: a file may be large, or
/// change. Files with the same contents are one value. Throws UsageError.
class AxisValues {
 public:
  const Values& of(const bench::Option& option, const Entry& list) {
    return read(&option, list, {});
  }
  const Values& histograms(const Entry& list, bench::SizeRange limits) {
    return read(nullptr, list, limits);
  }

  /// Of all the texts, with their series written out, and the bins of histograms.
  [[nodiscard]] std::size_t count() const { return count_; }
  /// A line for each file that says what was read from it.
  [[nodiscard]] const std::vector<std::string>& summaries() const { return summaries_; }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  // `option` is null for histograms.
  const Values& read(const bench::Option* option, const Entry& list, bench::SizeRange limits);
  Values read_file(const bench::Option* option, const Entry& item, bench::SizeRange limits);

  std::map<std::tuple<const bench::Option*, std::string, bench::SizeRange>, Values> values_;
  std::size_t count_ = 0;
  std::vector<std::string> summaries_;
  std::vector<std::string> paths_;
};

}  // namespace gpumalloc::driver
