#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "bench/registry.hpp"

namespace gpumalloc::driver {

/// On standard error. A terminal gets one line, which is erased at the end.
class Progress {
 public:
  enum class Style : std::uint8_t {
    none,
    bar,           ///< On a terminal only.
    bar_or_lines,  ///< A log gets a line now and then.
  };

  Progress(std::size_t total, Style style);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void advance(std::size_t finished, std::string_view current, std::optional<double> seconds_left);
  /// Draws at most ten times a second, unless the line was erased.
  void draw();
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::string summary(Clock::time_point now) const;

  bool has_bar_;
  bool has_lines_;
  bool visible_ = false;
  std::size_t total_;
  std::size_t finished_ = 0;
  std::string current_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_ = started_;
  std::optional<Clock::time_point> expected_end_;
};

/// Guesses how long the cases that are still to run will take. Backends differ a thousandfold, so a
/// case is judged by those of its own backend and workload, once one has run.
class TimeLeft {
 public:
  void expect(const bench::Case& spec);
  /// For a case that was expected.
  void finish(const bench::Case& spec, double seconds);
  /// Empty until a case has finished.
  [[nodiscard]] std::optional<double> seconds(std::size_t devices) const;

 private:
  struct Tally {
    std::size_t waiting = 0;
    std::size_t finished = 0;
    double seconds = 0;
  };

  std::map<std::pair<const bench::Backend*, const bench::Workload*>, Tally> kinds_;
  Tally all_;
};

}  // namespace gpumalloc::driver
