#include "apps/gpumalloc-bench/run/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "apps/gpumalloc-bench/support/posix.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::size_t bar_width = 20;
constexpr std::chrono::milliseconds shortest_frame{100};
// A log's lines come further apart as a sweep goes on.
constexpr std::chrono::seconds shortest_gap{5};
constexpr std::chrono::seconds longest_gap{300};
constexpr double most_seconds_left = 1e9;
constexpr std::string_view erase_line = "\r\033[K";

std::size_t terminal_width() {
  winsize size{};
  return ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_text(std::chrono::seconds time) {
  const auto seconds = std::max(time, std::chrono::seconds::zero()).count();
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

Progress::Progress(std::size_t total, Style style)
    : has_bar_(style != Style::none && total > 0 && ::isatty(STDERR_FILENO) == 1),
      has_lines_(style == Style::bar_or_lines && !has_bar_),
      total_(total) {}

void Progress::advance(std::size_t finished, std::string_view current,
                       std::optional<double> seconds_left) {
  finished_ = finished;
  current_ = one_line(current);
  if (seconds_left) {
    const std::chrono::duration<double> left(std::clamp(*seconds_left, 0.0, most_seconds_left));
    expected_end_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(left);
  }
  draw();
}

std::string Progress::summary(Clock::time_point now) const {
  using std::chrono::seconds;
  std::string text = fmt::format("{}/{} in {}", finished_, total_,
                                 clock_text(std::chrono::floor<seconds>(now - started_)));
  if (!expected_end_) return text;
  return fmt::format("{}, {} left", text,
                     clock_text(std::chrono::ceil<seconds>(*expected_end_ - now)));
}

void Progress::draw() {
  const Clock::time_point now = Clock::now();
  if (has_lines_ &&
      now - drawn_ >= std::clamp<Clock::duration>(drawn_ - started_, shortest_gap, longest_gap)) {
    notify(summary(now));
    drawn_ = now;
  }
  if (!has_bar_ || (visible_ && now - drawn_ < shortest_frame)) return;
  const std::string line =
      fmt::format("[{:<{}}] {}  {}", std::string(bar_width * finished_ / total_, '#'), bar_width,
                  summary(now), current_);
  // A line that wraps cannot be erased.
  print_to_error(fmt::format("{}{}", erase_line, line.substr(0, terminal_width() - 1)));
  visible_ = true;
  drawn_ = now;
}

void Progress::erase() {
  if (std::exchange(visible_, false)) print_to_error(erase_line);
}

void TimeLeft::expect(const bench::Case& spec) {
  for (Tally* tally : {&kinds_[{spec.backend, spec.workload}], &all_}) ++tally->waiting;
}

void TimeLeft::finish(const bench::Case& spec, double seconds) {
  for (Tally* tally : {&kinds_.at({spec.backend, spec.workload}), &all_}) {
    --tally->waiting;
    ++tally->finished;
    tally->seconds += seconds;
  }
}

std::optional<double> TimeLeft::seconds(std::size_t devices) const {
  if (all_.finished == 0) return std::nullopt;
  double left = 0;
  for (const auto& [kind, tally] : kinds_) {
    const Tally& guide = tally.finished > 0 ? tally : all_;
    left +=
        static_cast<double>(tally.waiting) * guide.seconds / static_cast<double>(guide.finished);
  }
  return left / static_cast<double>(devices);
}

}  // namespace gpumalloc::driver
