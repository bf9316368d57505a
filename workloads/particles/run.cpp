#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "bench/trial.hpp"
#include "workloads/particles/census.hpp"
#include "workloads/particles/kernels.hpp"

namespace gpumalloc::workloads {
namespace particles {
namespace {

Beams beams_of(const bench::Params& params) {
  return {bench::param<std::uint32_t>(params, "cells"),
          bench::param<std::uint32_t>(params, "density"),
          bench::salt_of(bench::param(params, "seed"))};
}

Headcount count_newborns(const Beams& beams) {
  Headcount born;
  for (std::uint32_t cell = 0; cell < beams.cells; ++cell) {
    for (std::uint32_t index = 0, end = beams.born_in(cell); index < end; ++index) {
      born.particles += 1;
      born.checksum += beams.newborn(cell, index).checksum();
    }
  }
  return born;
}

class Simulation {
 public:
  explicit Simulation(bench::Trial& trial)
      : trial_(trial),
        beams_(beams_of(trial.params())),
        born_(count_newborns(beams_)),
        before_(trial.memory(), std::size_t{beams_.cells} * side::count),
        after_(trial.memory(), before_.size()),
        dropped_(trial.memory(), 1),
        census_taker_(trial.device()) {
    trial.rounds().set_metric("particles", static_cast<double>(born_.particles));
  }

  /// On a heap that holds none of its frames.
  void begin() {
    after_.zero();
    dropped_.zero();
    steps_ = 0;
    launch("load", Stage::birth);
    check();
  }

  void timed_step() {
    trial_.record<Step>(launch("step", Stage::drift));
    const Census census = check();
    const auto served = static_cast<double>(census.frames_allocated + census.frames_freed);
    trial_.rounds().count_served("step", served, served);
  }

  void end() {
    launch("free all", Stage::end);
    trial_.collect();
  }

 private:
  [[nodiscard]] Ring ring() const {
    const auto bytes = static_cast<std::uint32_t>(trial_.param("frame-size"));
    return {beams_, bytes, static_cast<std::uint32_t>((bytes - sizeof(Frame)) / sizeof(Particle)),
            before_.data(), after_.data()};
  }

  simt::Timing launch(const std::string& phase, Stage stage) {
    std::swap(before_, after_);
    ++steps_;
    return trial_.launch<Step>(phase, {ring(), stage, trial_.checker().bounds(),
                                       trial_.checker().findings(), dropped_.data()});
  }

  Census check() {
    const Census census = census_taker_.take(ring(), steps_, trial_.checker().findings());
    const std::uint64_t nulls = trial_.collect().failed_requests;
    const Headcount dropped = trial_.memory().read(dropped_.data());
    const std::uint64_t found = census.listed.particles + dropped.particles;
    if (found != born_.particles) {
      throw bench::CheckFailed(fmt::format("{} particles have become {}", born_.particles, found));
    }
    if (census.strays != 0) {
      throw bench::CheckFailed(fmt::format("{} particles were overwritten", census.strays));
    }
    if (census.listed.checksum + dropped.checksum != born_.checksum) {
      throw bench::CheckFailed("the particles' checksum has changed");
    }

    bench::Measurement& measurement = trial_.rounds().measurement();
    if (steps_ > 1 || nulls != 0) {
      measurement.requests = std::max(measurement.requests, census.frames_allocated + nulls);
    }
    const auto frames = static_cast<double>(census.frames + census.frames_freed + nulls);
    measurement.bytes_asked = std::max(measurement.bytes_asked, frames * ring().frame_bytes);
    return census;
  }

  bench::Trial& trial_;
  Beams beams_;
  Headcount born_;
  simt::Buffer<List> before_;
  simt::Buffer<List> after_;
  simt::Buffer<Headcount> dropped_;
  CensusTaker census_taker_;
  std::uint32_t steps_ = 0;
};

void run(bench::Trial& trial) {
  trial.require_lone_threads("frames are freed one by one");
  if (trial.shape().block.count() % simt::warp_size != 0) {
    throw bench::Unsupported("a cell takes a whole warp, so --block must be a multiple of 32");
  }
  Simulation simulation(trial);
  trial.load<Step>();
  while (trial.rounds().next()) {
    if (trial.is_cold_round() || !trial.backend().reuses_memory) {
      if (!trial.is_cold_round()) simulation.end();
      trial.guarded_heap().heap().reset();
      simulation.begin();
    }
    simulation.timed_step();
  }
  simulation.end();
}

bench::RequestShape request_shape(const bench::Params& params) {
  const std::uint64_t cells = bench::param(params, "cells");
  if (cells * bench::param(params, "density") > std::uint64_t{1} << 31) {
    throw bench::Unsupported("--cells times --density is at most 2^31");
  }
  const std::uint64_t bytes = bench::param(params, "frame-size");
  return {cells * simt::warp_size, side::count, {bytes, bytes}};
}

}  // namespace
}  // namespace particles

bench::Workload Particles::describe() {
  using bench::OptionKind;
  return {.name = "particles",
          .description = "particles drift between cells, whose lists of frames grow and shrink",
          .options = bench::with_placement(
              {{"cells", 0, OptionKind::count, "Cells in the ring; each has a warp", "16384", "32",
                3, 1U << 24},
               {"density", 0, OptionKind::count, "The mean number of particles in a cell", "384",
                "384", 2, 1U << 20},
               {"frame-size", 0, OptionKind::bytes, "Bytes in a frame; a particle takes 16", "4k",
                "4k", 1024, 1U << 20},
               bench::block_option(),
               bench::heap_option()},
              /*fusable=*/false),
          .run = &particles::run,
          .metrics = {{"particles", bench::Unit::count, "particles"}},
          .request_shape = &particles::request_shape};
}

}  // namespace gpumalloc::workloads
