#include "apps/gpumalloc-bench/schedule/campaign.hpp"

#include <chrono>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>

#include "apps/gpumalloc-bench/cases/case_arguments.hpp"
#include "apps/gpumalloc-bench/schedule/time_left.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/signals.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Clock = std::chrono::steady_clock;

double wall_seconds(const Record& record) {
  const auto wall = record.metrics.find("wall_s");
  return wall != record.metrics.end() ? wall->second : 0;
}

class Campaign {
 public:
  Campaign(Agenda& agenda, Crew& crew, Progress::Style style, const Keeper& keep)
      : agenda_(agenda),
        crew_(crew),
        keep_(keep),
        quiet_(style == Progress::Style::none),
        progress_(agenda.tasks().size(), style) {
    for (std::size_t task = 0; task < agenda.tasks().size(); ++task) {
      time_left_.expect(agenda.tasks()[task].spec);
      const Record* earlier = agenda.record_of(task);
      if (earlier != nullptr) time_left_.finish(agenda.tasks()[task].spec, wall_seconds(*earlier));
    }
  }

  void work(std::size_t device, std::span<const std::size_t> share) {
    try {
      for (const std::size_t task : share) run(device, task);
    } catch (const Interrupted&) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      if (halted_ || crew_.devices().size() == 1) return;
      progress_.erase();
      notify(formatted("device {} gives up: {}", crew_.devices()[device].index, error.what()));
    }
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void run(std::size_t device, std::size_t index) {
    const Task& task = agenda_.tasks()[index];
    const Clock::time_point start = Clock::now();
    announce(task);
    const auto heartbeat = [this] {
      const std::scoped_lock lock(mutex_);
      if (halted_) throw std::runtime_error("halted");
      progress_.draw();
    };
    auto outcome = crew_.supervisor(device).run(task.spec, task.effort.sampling,
                                                task.effort.timeout_seconds, heartbeat);
    finish(device, index, make_record(task.spec, std::move(outcome)));
    // Not `wall_s`: keeping a quick case's result may take longer than running it.
    const std::scoped_lock lock(mutex_);
    time_left_.finish(task.spec, std::chrono::duration<double>(Clock::now() - start).count());
  }

  void announce(const Task& task) {
    const std::scoped_lock lock(mutex_);
    std::optional<double> left = time_left_.seconds();
    if (left) *left /= static_cast<double>(crew_.devices().size());
    progress_.advance(agenda_.finished(), case_arguments(task.spec), left);
  }

  void finish(std::size_t device, std::size_t task, Record fresh) {
    const std::scoped_lock lock(mutex_);
    const Record& record = agenda_.finish(task, device, std::move(fresh));
    if (is_failure(record.status) && !quiet_) {
      progress_.erase();
      notify(formatted("{}: {}: {}", status_name(record.status),
                       case_arguments(agenda_.tasks()[task].spec), record.message));
    }
    try {
      if (!halted_) keep_(record);
    } catch (...) {
      halted_ = true;
      failure_ = std::current_exception();
      throw;
    }
  }

  Agenda& agenda_;
  Crew& crew_;
  const Keeper& keep_;
  bool quiet_;

  std::mutex mutex_;  ///< For what follows, and the agenda's results.
  Progress progress_;
  TimeLeft time_left_;
  std::exception_ptr failure_;
  bool halted_ = false;
};

}  // namespace

void run_campaign(Agenda& agenda, Crew& crew, std::span<const std::vector<std::size_t>> shares,
                  Progress::Style style, const Keeper& keep) {
  Campaign campaign(agenda, crew, style, keep);
  {
    std::vector<std::jthread> others;
    for (std::size_t device = 1; device < shares.size(); ++device) {
      others.emplace_back([&, device] { campaign.work(device, shares[device]); });
    }
    campaign.work(0, shares.front());
  }
  campaign.rethrow();
}

}  // namespace gpumalloc::driver
