#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/output/table.hpp"
#include "apps/gpumalloc-bench/results/result.hpp"

// What the tables of results and of comparisons share.
namespace gpumalloc::driver {

inline constexpr std::string_view cpu_warning =
    "Times from the CPU executor say nothing about a GPU.";
inline constexpr std::string_view fallback_note =
    "Requests went to a fallback heap, whose time is included.";
inline constexpr const char* not_measured = "-";

/// To three digits or more.
std::string number_text(std::optional<double> value);
std::string metric_text(const bench::Metric& metric, std::optional<double> measured);

/// The digests that each input file has had.
using InputVersions = std::map<std::string, std::set<std::string>>;
InputVersions versions_in(std::span<const ResultFile> files);

/// The results that share a table: those of one subject on one kind of device.
struct Section {
  std::vector<const Result*> results;
  std::string device;
  std::string title;
  bool is_of_gpu = false;

  /// In an order that agrees with each result's.
  [[nodiscard]] std::vector<std::string> params() const;
  /// Whether any result has the figure, unless it is a time of the CPU executor's.
  [[nodiscard]] bool shows(const bench::Metric& figure) const;
};
std::vector<Section> sections_of(const ResultFile& file, std::string (*subject)(const Result&));

/// The first columns of a table, which say what case a row is. Only the params that vary get one.
class CaseColumns {
 public:
  /// Adds those to `table`, and the other params to its title or its notes. `names` are the params,
  /// in the order to show them.
  CaseColumns(Table& table, std::span<const Result* const> results,
              std::span<const std::string> names, const InputVersions& versions);

  [[nodiscard]] Row params_of(const Result& result) const;
  /// Its name with its marks, whose meanings the table gets, and its revision if those differ.
  Row allocator_of(const Result& result, bool used_fallback);

  // After the params come the allocator, the mode, and `more`.
  void add_columns(std::span<const Table::Column> more);
  void add_row(const Result& result, bool used_fallback, Row more);

 private:
  [[nodiscard]] std::string param_text(const Result& result, const std::string& name) const;

  Table& table_;
  const InputVersions& versions_;
  std::vector<std::string> variables_;
  bool has_revisions_ = false;
};

}  // namespace gpumalloc::driver
