#include "workloads/particles/census.hpp"

#include "simt/kernel.hpp"
#include "simt/warp.hpp"

namespace gpumalloc::workloads::particles {
namespace {

/// A warp to a list.
struct Count {
  SIMT_FN static void run(const Ring& ring, std::uint32_t steps, bench::Findings* findings,
                          Census* total) {
    const unsigned sharers = simt::Lanes::whole_warp().size();
    Census found;
    for (auto number = static_cast<std::uint32_t>(simt::thread_index() / sharers);
         number < ring.beams.cells * side::count; number += simt::thread_count() / sharers) {
      count_particles(ring, number, steps, findings, found);
      if (simt::lane() == 0) count_frames(ring, number, found);
    }
    add(&total->listed.particles, found.listed.particles);
    add(&total->listed.checksum, found.listed.checksum);
    add(&total->strays, found.strays);
    add(&total->frames, found.frames);
    add(&total->frames_allocated, found.frames_allocated);
    add(&total->frames_freed, found.frames_freed);
  }

  SIMT_FN static void count_particles(const Ring& ring, std::uint32_t number, std::uint32_t steps,
                                      bench::Findings* findings, Census& found) {
    const unsigned sharers = simt::Lanes::whole_warp().size();
    const std::uint32_t cell = number / side::count;
    const std::uint32_t home = ring.neighbour(cell, number % side::count);
    Frame* frame = ring.after[number].first;
    for (std::uint32_t left = ring.after[number].count; left > 0 && frame != nullptr;) {
      const std::uint32_t here = simt::min(left, ring.per_frame);
      for (std::uint32_t slot = simt::lane(); slot < here; slot += sharers) {
        const Particle particle = frame->particles()[slot];
        found.listed.particles += 1;
        found.listed.checksum += particle.checksum();
        found.strays += particle.cell() == home && ring.beams.explains(particle, steps) ? 0 : 1;
      }
      left -= here;
      frame = frame->next(cell, findings);
    }
  }

  SIMT_FN static void count_frames(const Ring& ring, std::uint32_t number, Census& found) {
    const std::uint32_t before = ring.frames_in(ring.before[number]);
    const std::uint32_t after = ring.frames_in(ring.after[number]);
    const std::uint32_t kept = number % side::count == side::own ? simt::min(before, after) : 0;
    found.frames += after;
    found.frames_allocated += after - kept;
    found.frames_freed += before - kept;
  }

  SIMT_FN static void add(std::uint64_t* total, std::uint64_t value) {
    const std::uint64_t sum = simt::Lanes::whole_warp().sums(value).total;
    if (simt::lane() == 0 && sum != 0) simt::fetch_add(total, sum);
  }
};

}  // namespace

Census CensusTaker::take(const Ring& ring, std::uint32_t steps, bench::Findings* findings) {
  census_.zero();
  device_.run(simt::make_kernel<Count, Ring, std::uint32_t, bench::Findings*, Census*>(),
              simt::striding_shape(device_.info()), ring, steps, findings, census_.data());
  return device_.memory().read(census_.data());
}

}  // namespace gpumalloc::workloads::particles
