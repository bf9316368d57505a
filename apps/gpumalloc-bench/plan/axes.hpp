#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <utility>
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

/// Parts a list at its commas, except for those within the path of a file that exists.
std::vector<std::string> split_paths(std::string_view list,
                                     const std::filesystem::path& directory = {});

/// Parses each text and reads each file once, however many grids have it: a file may be large, or
/// change. Files with the same contents are one value. Throws UsageError.
class AxisValues {
 public:
  const Values& of(const bench::Option& option, const Entry& entry);
  const Values& histograms(const Entry& entry, bench::SizeRange limits);

  /// A line for each file that says what was read from it.
  [[nodiscard]] const std::vector<std::string>& summaries() const { return summaries_; }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  template <class Read>
  Values read_files(const Entry& entry, const Read& read);
  void note(const std::string& path, const std::string& summary);

  std::map<std::pair<const bench::Option*, std::string>, Values> values_;
  std::map<std::pair<bench::SizeRange, std::string>, Values> histograms_;
  std::vector<std::string> summaries_;
  std::vector<std::string> paths_;
};

}  // namespace gpumalloc::driver
