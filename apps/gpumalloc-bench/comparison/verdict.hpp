#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/gpumalloc-bench/stored/results.hpp"

namespace gpumalloc::driver {

/// Times get `faster` or `slower`, and other figures `better` or `worse`. One that only one of the
/// two results has is `unmatched`.
enum class Verdict : std::uint8_t { unchanged, faster, slower, better, worse, unmatched };

inline constexpr std::array verdicts{Verdict::unchanged, Verdict::faster, Verdict::slower,
                                     Verdict::better,    Verdict::worse,  Verdict::unmatched};

std::string_view verdict_name(Verdict verdict);

struct Reading {
  double value = 0;
  /// A confidence interval, else the range of the samples, else the value alone.
  bench::Interval interval;
  bool is_confident = false;
};

/// One figure of a case, in both files.
struct Cell {
  std::string name;  ///< A phase's, or a metric's.
  bool is_phase = false;
  std::optional<Reading> before;
  std::optional<Reading> after;
  Verdict verdict = Verdict::unmatched;

  /// None without both readings, or from zero.
  [[nodiscard]] std::optional<double> change_percent() const;
  /// Whether the verdict rests on two confidence intervals.
  [[nodiscard]] bool is_confident() const;
};

/// The phases but `drain`, and the metrics that are a workload's answer. Both must be `ok`.
std::vector<Cell> judge(const StoredResult& before, const StoredResult& after,
                        double threshold_percent);

}  // namespace gpumalloc::driver
