#include "apps/gpumalloc-bench/report/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <string_view>
#include <utility>

#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t bar_width = 20;
constexpr std::chrono::milliseconds shortest_frame{100};
constexpr std::string_view erase_line = "\r\033[K";

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(std::size_t total, bool wanted)
    : enabled_(wanted && total > 0 && ::isatty(STDERR_FILENO) == 1), total_(total) {}

void ProgressBar::advance(std::size_t finished, std::string_view current) {
  finished_ = finished;
  current_ = one_line(current);
  draw();
}

void ProgressBar::draw() {
  const Clock::time_point now = Clock::now();
  if (!enabled_ || (visible_ && now - drawn_ < shortest_frame)) return;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now - started_).count();
  const std::string line =
      formatted("[{:<{}}] {}/{} {}:{:02} {}", std::string(bar_width * finished_ / total_, '#'),
                bar_width, finished_, total_, seconds / 60, seconds % 60, current_);
  // A line that wraps cannot be erased.
  print_to_error(formatted("{}{}", erase_line, line.substr(0, terminal_width() - 1)));
  visible_ = true;
  drawn_ = now;
}

void ProgressBar::erase() {
  if (std::exchange(visible_, false)) print_to_error(erase_line);
}

}  // namespace gpumalloc::driver
