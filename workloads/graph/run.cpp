#include <fmt/format.h>

#include <span>
#include <string>
#include <vector>

#include "bench/inputs/graphs/graph.hpp"
#include "bench/trial.hpp"
#include "workloads/graph/kernels.hpp"
#include "workloads/graph/script.hpp"
#include "workloads/graph/untimed.hpp"

namespace gpumalloc::workloads {
namespace graph {
namespace {

template <class T>
std::span<T> span_of(const simt::Buffer<T>& buffer) {
  return {buffer.data(), buffer.size()};
}

struct GraphOnDevice {
  GraphOnDevice(simt::Memory& memory, const bench::Graph& graph)
      : offsets(memory, graph.offsets), targets(memory, graph.targets) {}

  [[nodiscard]] Rows rows() const { return {offsets.data(), targets.data()}; }

  simt::Buffer<std::uint64_t> offsets;
  simt::Buffer<std::uint32_t> targets;
};

struct BatchOnDevice {
  const Batch* batch;
  simt::Buffer<std::uint32_t> sources;
  simt::Buffer<std::uint32_t> values;
};

/// A phase's launches in one round, taken together.
struct Total {
  simt::Timing timing;
  std::uint64_t calls = 0;

  void add(simt::Timing more, Calls made) {
    timing.microseconds += more.microseconds;
    timing.includes_launch = timing.includes_launch || more.includes_launch;
    calls += made.mallocs + made.frees;
  }
};

class Player {
 public:
  Player(bench::Trial& trial, const bench::Graph& start, const Script& script)
      : trial_(trial),
        script_(script),
        start_(trial.memory(), start),
        result_(trial.memory(), script.result),
        offsets_(trial.memory(), start.offsets.size()),
        arrays_(trial.memory(), start.vertices()),
        degrees_(trial.memory(), start.vertices()),
        sizes_(trial.memory(), start.vertices()) {
    for (const Batch& batch : script.batches) {
      batches_.push_back({&batch, {trial.memory(), batch.sources}, {trial.memory(), batch.values}});
    }
  }

  void play_round() {
    arrays_.zero();
    degrees_.zero();
    Total build;
    build.add(update("build", start_.rows(), true), script_.build);
    record<Update>("build", build);
    compare_with(start_);

    Total inserts;
    Total deletes;
    for (const auto& [batch, sources, values] : batches_) {
      index_sources(trial_.device(), span_of(sources), span_of(offsets_));
      const simt::Timing timing = update(batch->inserts ? "insert" : "delete",
                                         {offsets_.data(), values.data()}, batch->inserts);
      (batch->inserts ? inserts : deletes).add(timing, batch->calls);
    }
    record<Update>("insert", inserts);
    record<Update>("delete", deletes);
    compare_with(result_);
    // The unused ends of the arrays must not overlap either.
    trial_.check({arrays_.data(), sizes_.data(), arrays_.size(), worth_a_warp});

    Total teardown;
    teardown.add(trial_.launch<AllocFree::Free>("free", {arrays_.data()}), script_.teardown);
    record<AllocFree::Free>("free", teardown);
  }

 private:
  static constexpr std::size_t worth_a_warp = simt::warp_size * granule_bytes;

  [[nodiscard]] Adjacency adjacency() const { return {arrays_.data(), degrees_.data()}; }

  simt::Timing update(const std::string& phase, Rows rows, bool inserts) {
    return trial_.launch<Update>(phase, {adjacency(), rows, inserts, trial_.checker().bounds(),
                                         trial_.checker().findings()});
  }

  template <class Body>
  void record(const std::string& phase, const Total& total) {
    trial_.rounds().enter_phase(phase);
    trial_.record<Body>(total.timing);
    const auto calls = static_cast<double>(total.calls);
    trial_.rounds().count_served(phase, calls, calls);
  }

  void compare_with(const GraphOnDevice& expected) {
    trial_.checker().raise_flaws();
    const auto vertex =
        first_difference(trial_.device(), adjacency(), expected.rows(), span_of(sizes_));
    if (!vertex) return;
    throw bench::CheckFailed(
        fmt::format("the edges of vertex {} are not those computed on the host", *vertex));
  }

  bench::Trial& trial_;
  const Script& script_;
  GraphOnDevice start_;
  GraphOnDevice result_;
  std::vector<BatchOnDevice> batches_;
  simt::Buffer<std::uint64_t> offsets_;
  simt::Buffer<void*> arrays_;
  simt::Buffer<std::uint32_t> degrees_;
  simt::Buffer<std::size_t> sizes_;
};

Pace pace_of(const bench::Params& params, std::uint64_t vertices) {
  const bool is_crowded = bench::param<std::string>(params, "sources") == "window";
  return {bench::param(params, "batch"), bench::param(params, "batches"),
          is_crowded ? bench::param(params, "window") : vertices, bench::param(params, "seed")};
}

bench::RequestShape request_shape(const bench::Params& params) {
  if (bench::param(params, "batch") * bench::param(params, "batches") > std::uint64_t{1} << 28) {
    throw bench::Unsupported("--batch times --batches is at most 2^28");
  }
  // The largest array is known only once the updates have been drawn.
  return {bench::param<bench::GraphSource>(params, "graph").vertices,
          simt::warp_size,
          {array_bytes(1), array_bytes(1)}};
}

void run(bench::Trial& trial) {
  trial.require_lone_threads("each vertex's array moves on its own");
  bench::Rounds& rounds = trial.rounds();
  const auto start =
      bench::load_graph(trial.param<bench::GraphSource>("graph"), trial.param("seed"));
  rounds.set_metric("vertices", static_cast<double>(start->vertices()));
  rounds.set_metric("edges", static_cast<double>(start->edges()));

  const Script script = write_script(*start, pace_of(trial.params(), start->vertices()));
  trial.expect_requests_up_to(script.largest_array);
  bench::Measurement& measurement = rounds.measurement();
  measurement.requests = script.build.mallocs;
  for (const Batch& batch : script.batches) measurement.requests += batch.calls.mallocs;
  measurement.bytes_asked =
      static_cast<double>(trial.backend().reuses_memory ? script.peak_bytes : script.total_bytes);

  Player player(trial, *start, script);
  trial.load<Update, AllocFree::Free>();
  while (trial.next_round()) player.play_round();
  if (measurement.failed == 0) return;
  // A lost vertex makes no more calls, so the script does not say how many were served.
  for (bench::Phase& phase : measurement.phases) phase.requests_served = phase.threads_served = 0;
}

}  // namespace
}  // namespace graph

bench::Workload DynamicGraph::describe() {
  using bench::OptionKind;
  return {.name = "graph",
          .description = "adjacency arrays that batches of edge updates grow and shrink",
          .options = bench::with_placement(
              {bench::graph_option(),
               {"batch", 0, OptionKind::count, "Edges inserted, or deleted, in a batch", "100k",
                "256", 1, 1U << 28},
               {"batches", 0, OptionKind::count, "Batches of inserts, and as many of deletes", "10",
                "4", 1, 10'000},
               bench::choice_option("sources",
                                    "Where updated edges start: anywhere, or in a sliding window",
                                    {"uniform", "window"}, "uniform"),
               bench::only_with("sources", "window",
                                {"window", 0, OptionKind::count, "Vertices in that window", "4096",
                                 "32", 1, 1U << 30}),
               bench::block_option(),
               bench::heap_option()},
              /*fusable=*/false),
          .run = &graph::run,
          .metrics = {{"vertices", bench::Unit::count, "vertices"},
                      {"edges", bench::Unit::count, "edges at the start"}},
          .request_shape = &graph::request_shape,
          .limit_params = [](bench::Params& params) {
            bench::limit_param(params, "window",
                               bench::param<bench::GraphSource>(params, "graph").vertices);
          }};
}

}  // namespace gpumalloc::workloads
