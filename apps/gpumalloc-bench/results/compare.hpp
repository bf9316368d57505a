#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include "apps/gpumalloc-bench/results/result.hpp"

namespace gpumalloc::driver {

/// Times get `faster` or `slower`, and other figures `better` or `worse`. One that only one of the
/// two results has is `unmatched`. One whose intervals are too wide to tell is `unclear`.
enum class Verdict : std::uint8_t { unchanged, faster, slower, better, worse, unclear, unmatched };
inline constexpr std::array verdict_names{"unchanged", "faster",  "slower",   "better",
                                          "worse",     "unclear", "unmatched"};

/// What became of a case. Only one that is `ok` in both files has figures.
enum class Standing : std::uint8_t { ok, no_longer_ok, now_ok, never_ok, only_old, only_new };
inline constexpr std::array standing_names{"ok",          "no longer ok", "now ok", "ok in neither",
                                           "only in OLD", "only in NEW"};

inline const char* name_of(Verdict verdict) {
  return verdict_names.at(static_cast<std::size_t>(verdict));
}
inline const char* name_of(Standing standing) {
  return standing_names.at(static_cast<std::size_t>(standing));
}

struct Reading {
  double value = 0;
  /// A confidence interval, else a cautious guess for a time, else the value alone.
  bench::Interval interval;
  bool is_confident = false;
};

inline std::optional<double> value_of(const std::optional<Reading>& reading) {
  return reading ? std::optional(reading->value) : std::nullopt;
}

/// A phase or a metric of one case, in both files.
struct Figure {
  std::string_view name;
  const bench::Metric* metric = nullptr;  ///< Null for a phase.
  std::optional<Reading> before;
  std::optional<Reading> after;
  Verdict verdict = Verdict::unmatched;
  bool is_within_threshold = false;

  /// None without both readings, or from zero.
  [[nodiscard]] std::optional<double> change_percent() const;
  [[nodiscard]] bool is_confident() const {
    return before && after && before->is_confident && after->is_confident;
  }
};

/// One case. It lacks at most one side. Of several repeats, the old file's best stands for them,
/// and the new file's worst.
struct Match {
  const Result* before = nullptr;
  const Result* after = nullptr;
  std::vector<Figure> figures;

  [[nodiscard]] const Result& latest() const { return after != nullptr ? *after : *before; }
  [[nodiscard]] Standing standing() const;
};

/// The figures of each verdict and the cases of each standing, by name.
struct Tally : std::map<std::string_view, std::size_t> {
  void add(const Match& match);
  /// By the geometric mean of all the times, floors aside. None without any.
  [[nodiscard]] std::optional<double> time_change_percent() const;
  [[nodiscard]] std::size_t of(std::string_view name) const {
    return contains(name) ? at(name) : 0;
  }

 private:
  double log_sum_ = 0;
  std::size_t times_ = 0;
};

/// The cases of one kind of device; of two, if each file has only its own.
struct Pairing {
  DeviceKind old_device;
  DeviceKind new_device;
  std::vector<Match> matches;  ///< In the new file's order, and then those that it lacks.
  Tally tally;

  [[nodiscard]] bool involves_cpu() const {
    return old_device.executor == simt::Executor::cpu || new_device.executor == simt::Executor::cpu;
  }
};

struct Comparison {
  double threshold_percent = 0;
  std::vector<Pairing> pairings;
  std::vector<std::string> warnings;
  std::vector<std::string> failures;  ///< The reasons for exit code 1.
};

/// It points into the two files. With `strict`, the new one must have every case of the old.
Comparison compare(const ResultFile& before, const ResultFile& after, double threshold_percent,
                   bool strict);

}  // namespace gpumalloc::driver
