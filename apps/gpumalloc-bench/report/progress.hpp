#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace gpumalloc::driver {

/// One line on standard error, drawn only if that is a terminal, and erased at the end.
class ProgressBar {
 public:
  ProgressBar(std::size_t total, bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void advance(std::size_t finished, std::string_view current);
  /// Draws at most ten times a second, unless the line was erased.
  void draw();
  void erase();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool visible_ = false;
  std::size_t total_;
  std::size_t finished_ = 0;
  std::string current_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point drawn_;
};

}  // namespace gpumalloc::driver
