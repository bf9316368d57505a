#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "bench/trial.hpp"
#include "workloads/reclaim/audit.hpp"
#include "workloads/reclaim/history.hpp"
#include "workloads/reclaim/kernels.hpp"

namespace gpumalloc::workloads {
namespace readers {
namespace {

using Body = Reclaim::ReadAndReplace;

Fate fate_of(const bench::Params& params) {
  const auto word = bench::param<std::string>(params, "reclaimer");
  if (word == "debr") return Fate::limbo;
  return word == "none" ? Fate::leaked : Fate::freed_at_once;
}

bench::RequestShape request_shape(const bench::Params& params) {
  constexpr std::uint64_t largest = 1U << 30;
  const auto sizes = bench::param<bench::SizeRange>(params, "size");
  if (sizes.smallest != sizes.largest || sizes.smallest < sizeof(Node) || sizes.largest > largest) {
    throw bench::Unsupported(
        fmt::format("the map's nodes have one size, from {} B to {} B", sizeof(Node), largest));
  }
  return {bench::param(params, "threads"), bench::param<std::uint32_t>(params, "lanes"), sizes};
}

Plan plan_for(const bench::Trial& trial) {
  const auto node_bytes = static_cast<std::uint32_t>(trial.sizes().range().largest);
  return {.fate = fate_of(trial.params()),
          .map = {nullptr, trial.param<std::uint32_t>("keys"),
                  trial.param<std::uint32_t>("list-length"), node_bytes},
          .members = trial.population().members(),
          .operations = trial.param<std::uint32_t>("operations"),
          .between_checkpoints = trial.param<std::uint32_t>("checkpoint-every"),
          .update_percent = trial.param<std::uint32_t>("update-percent"),
          .salt = bench::salt_of(trial.param("seed")),
          .stall_ns = trial.param("stall") * 1000};
}

/// What one round came to.
struct Outcome {
  std::vector<Moment> history;  ///< Through the drain.
  std::uint64_t reclaimed_before_drain = 0;
  double drain_us = 0;
  double stalled_us = 0;

  [[nodiscard]] double share_before_drain() const {
    return static_cast<double>(reclaimed_before_drain) /
           static_cast<double>(std::max<std::uint64_t>(history.back().retired, 1));
  }
};

/// One case. Each round builds the map anew and takes it down, with all that `none` has leaked.
class Experiment {
 public:
  explicit Experiment(bench::Trial& trial)
      : trial_(trial),
        plan_(plan_for(trial)),
        heads_(trial.memory(), plan_.map.lists()),
        rows_(trial.memory(), Ledger::row_count),
        totals_(trial.memory(), 1) {
    plan_.map.heads = heads_.data();
    plan_.ledger = {rows_.data(), totals_.data()};
  }

  void run() {
    trial_.load<Body>();
    std::optional<Outcome> worst;
    while (trial_.rounds().next()) {
      if (!trial_.rounds().is_cold()) trial_.reuse_heap();
      const std::optional<Outcome> outcome = run_round(Purpose::time);
      if (!outcome) return;
      if (!trial_.rounds().is_cold()) {
        if (!worst || outcome->share_before_drain() < worst->share_before_drain()) worst = outcome;
      } else if (plan_.fate == Fate::limbo) {
        trial_.reuse_heap();
        run_round(Purpose::check);
      }
    }
    if (worst) report(*worst);
  }

 private:
  static constexpr std::size_t most_points = 1024;

  /// Stamping a node as it is freed can double the time of a busy GPU, and is no work of the
  /// reclaimer's. So it has a round of its own, unless the case is there to be caught.
  enum class Purpose : bool { time, check };

  /// Nothing if the heap cannot hold the map.
  std::optional<Outcome> run_round(Purpose purpose) {
    const reclaim::Reclaimer reclaimer(trial_.memory(), bag_limit(), records());
    plan_.stamps = purpose == Purpose::check || plan_.fate == Fate::freed_at_once;
    plan_.domain = reclaimer.domain();
    plan_.bounds = trial_.checker().bounds();
    plan_.findings = trial_.checker().findings();
    rows_.zero();
    totals_.zero();

    std::optional<Outcome> outcome;
    launch("build", Step::build);
    if (trial_.collect().failed_requests == 0) {
      check_map(0);
      outcome = operate(purpose);
    } else {
      count_requests(plan_.map.keys, plan_.map.keys);
      trial_.rounds().add_caveat("the map could not be built");
    }
    launch("demolish", Step::demolish);
    return outcome;
  }

  Outcome operate(Purpose purpose) {
    const bool is_timed = purpose == Purpose::time;
    const simt::Timing timing = launch(is_timed ? "run" : "check", Step::run);
    const Ledger::Totals totals = trial_.memory().read(totals_.data());
    if (totals.stale_reads != 0) {
      throw bench::CheckFailed(fmt::format(
          "{} operations met a node that had been freed or reused under them", totals.stale_reads));
    }
    const std::uint64_t nulls = trial_.collect().failed_requests;
    const Moment end = history().back();
    check_map(end.retired);
    count_requests(plan_.map.keys + end.retired + nulls, nodes_wanted());
    if (is_timed) {
      const auto calls = static_cast<double>(end.retired + end.reclaimed);
      trial_.record<Body>(timing);
      trial_.rounds().count_served("run", calls, calls);
    }

    Outcome outcome{.reclaimed_before_drain = end.reclaimed,
                    .stalled_us = static_cast<double>(totals.stalled_ns) / 1000};
    if (plan_.fate == Fate::limbo) outcome.drain_us = launch("drain", Step::drain).microseconds;
    outcome.history = history();
    if (plan_.fate == Fate::limbo && outcome.history.back().reclaimed != end.retired) {
      const std::uint64_t reclaimed = outcome.history.back().reclaimed;
      const std::string counts =
          fmt::format("{} nodes were retired, but {} reclaimed", end.retired, reclaimed);
      if (reclaimed < end.retired) throw bench::Leaked(counts);
      throw bench::CheckFailed(counts);
    }
    trial_.guarded_heap().memory().check_guards();
    return outcome;
  }

  simt::Timing launch(const std::string& phase, Step step) {
    Plan plan = plan_;
    plan.step = step;
    if (step != Step::run) plan.operations = 0;
    return trial_.launch<Body>(phase, plan);
  }

  /// Lets the blocks' bags together have about half of what the map leaves of the heap.
  [[nodiscard]] std::uint32_t bag_limit() const {
    const std::uint64_t nodes = trial_.param("heap") / plan_.map.node_bytes;
    const std::uint64_t spare = nodes - std::min<std::uint64_t>(nodes, plan_.map.keys);
    const std::uint64_t bags = trial_.shape().grid.count() * reclaim::Limbo::bag_count;
    // A block notices only at a checkpoint, so a bag may get twice its limit.
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(spare / 2 / bags / 2, reclaim::no_bag_limit));
  }

  /// For all that limbo could ever hold, and a quarter more, which keeps the searches short.
  [[nodiscard]] std::uint64_t records() const {
    if (plan_.fate != Fate::limbo) return 1;
    const std::uint64_t most =
        std::min<std::uint64_t>(std::uint64_t{plan_.members} * plan_.operations,
                                trial_.guarded_heap().budget() / plan_.map.node_bytes);
    return most + most / 4;
  }

  void check_map(std::uint64_t retired) {
    const std::uint64_t updates = audit(trial_.device(), plan_.map, trial_.checker());
    trial_.collect();
    if (updates == retired) return;
    throw bench::CheckFailed(
        fmt::format("the map shows {} updates, but {} nodes were retired", updates, retired));
  }

  [[nodiscard]] std::vector<Moment> history() const {
    std::vector<Ledger::Row> rows(trial_.memory().read(totals_.data()).last_row + 1);
    trial_.memory().download(rows.data(), rows_.data(), rows.size() * sizeof(Ledger::Row));
    return history_of(rows);
  }

  /// The map, and if nothing is reused, the updates that a round expects; else those under way.
  [[nodiscard]] double nodes_wanted() const {
    const bool reuses = plan_.fate != Fate::leaked && trial_.backend().reuses_memory;
    const double operations =
        reuses ? std::min(plan_.operations, plan_.between_checkpoints * reclaim::Limbo::bag_count)
               : plan_.operations;
    return plan_.map.keys + operations * plan_.members * plan_.update_percent / 100;
  }

  void count_requests(std::uint64_t requests, double nodes_held) {
    bench::Measurement& measurement = trial_.rounds().measurement();
    measurement.requests = std::max(measurement.requests, requests);
    measurement.bytes_asked =
        nodes_held * static_cast<double>(simt::round_up(plan_.map.node_bytes, granule_bytes));
  }

  [[nodiscard]] double bytes(std::uint64_t nodes) const {
    return static_cast<double>(nodes) * plan_.map.node_bytes;
  }

  void report(const Outcome& outcome) {
    bench::Rounds& rounds = trial_.rounds();
    const Moment& end = outcome.history.back();
    rounds.set_metric("retired", static_cast<double>(end.retired));
    rounds.set_metric("reclaimed", static_cast<double>(end.reclaimed));
    rounds.set_metric("reclaimed_before_drain",
                      static_cast<double>(outcome.reclaimed_before_drain));
    rounds.set_metric("allocated_bytes", bytes(plan_.map.keys + end.retired));
    if (plan_.stall_ns != 0) rounds.set_metric("stalled_us", outcome.stalled_us);
    if (plan_.fate == Fate::limbo) rounds.set_metric("drain_us", outcome.drain_us);
    if (outcome.history.size() == Ledger::row_count) {
      rounds.add_caveat("limbo was not measured: there were too many epochs to record");
      return;
    }
    const Moment fullest = std::ranges::max(outcome.history, {}, &Moment::in_limbo);
    rounds.set_metric("peak_limbo_bytes", bytes(fullest.in_limbo()));
    if (plan_.fate != Fate::limbo) return;

    auto& series = rounds.measurement().series;
    for (const Moment& moment : thinned(outcome.history, most_points)) {
      series["epoch"].push_back(static_cast<double>(moment.epoch));
      series["live_bytes"].push_back(bytes(plan_.map.keys));
      series["limbo_bytes"].push_back(bytes(moment.in_limbo()));
      series["total_bytes"].push_back(bytes(plan_.map.keys + moment.retired));
    }
  }

  bench::Trial& trial_;
  Plan plan_;
  simt::Buffer<std::uint64_t> heads_;
  simt::Buffer<Ledger::Row> rows_;
  simt::Buffer<Ledger::Totals> totals_;
};

void run(bench::Trial& trial) {
  trial.require_lone_threads("each node is retired by itself");
  const auto stall = static_cast<double>(trial.param("stall"));
  if (stall / 1e6 >= trial.rounds().options().timeout_seconds) {
    throw bench::Unsupported("--stall is not shorter than --timeout");
  }
  Experiment(trial).run();
}

}  // namespace
}  // namespace readers

bench::Workload Reclaim::describe() {
  constexpr auto count = bench::OptionKind::count;
  auto options = bench::with_defaults(bench::request_options(),
                                      {{"size", "128", "128"}, {"threads", "1024", "1024"}});
  static_assert(sizeof(readers::Node) == 32);
  std::ranges::find(options, "size", &bench::Option::name)->help =
      "Bytes in every node, from 32 to 1GiB";
  options.insert(
      options.end(),
      {bench::choice_option(
           "reclaimer", "What frees replaced nodes; none leaks, and at-once is unsafe on purpose",
           {"debr", "none", "at-once"}, "debr"),
       {"update-percent", 0, count, "Operations that replace a node", "50", "50", 0, 100},
       {"stall", 0, count, "Microseconds for which one block stops inside an operation", "0", "0",
        0, 10'000'000},
       {"operations", 0, count, "Lookups and updates by each thread in a round", "256", "256", 1,
        1U << 20},
       {"keys", 0, count, "Nodes in the map", "8192", "8192", 1, readers::Node::most_keys},
       {"list-length", 0, count, "Nodes in each of the map's lists", "8", "8", 1, 1U << 16},
       {"checkpoint-every", 0, count, "Operations between a block's checkpoints", "8", "4", 1,
        1U << 20}});
  return {
      .name = "reclaim",
      .description = "replace the nodes of a lock-free map under its readers, and reclaim them",
      .options = options,
      .run = &readers::run,
      .metrics =
          {{"retired", bench::Unit::count, "nodes retired", {}, true},
           {"reclaimed_before_drain", bench::Unit::count, "nodes freed before the drain", {}, true},
           {"peak_limbo_bytes", bench::Unit::bytes, "most in limbo", {}, true},
           {"reclaimed", bench::Unit::count, "nodes freed"},
           {"allocated_bytes", bench::Unit::bytes, "allocated in all"},
           {"drain_us", bench::Unit::us, "time of the drain"},
           {"stalled_us", bench::Unit::us, "time of the stall"}},
      .request_shape = &readers::request_shape,
      .limit_params =
          [](bench::Params& params) {
            bench::limit_param(params, "list-length", bench::param(params, "keys"));
          },
      .idle_threads_free = true};
}

}  // namespace gpumalloc::workloads
