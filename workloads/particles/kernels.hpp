#pragma once

#include <cstdint>

#include "bench/binding.hpp"
#include "simt/warp.hpp"
#include "workloads/particles/frames.hpp"

namespace gpumalloc::workloads::particles {

enum class Stage : std::uint8_t {
  birth,  ///< The particles come from the beams, and the lists before are empty.
  drift,
  end,  ///< Only frees.
};

struct Plan {
  Ring ring;
  Stage stage = Stage::drift;
  bench::Bounds bounds;
  bench::Findings* findings = nullptr;
  Headcount* dropped = nullptr;  ///< For want of a frame.
};

/// One warp's step of one cell. Its first three lanes each keep a side's lists, and call the
/// allocator. The particles that stay are written over the cell's own list, behind the reader.
template <class Client>
class CellStep {
 public:
  SIMT_FN CellStep(Client& client, const Plan& plan, std::uint32_t cell)
      : client_(client), plan_(plan), cell_(cell) {
    if (!is_keeper()) return;
    input_ = ring().before[ring().neighbour(cell, lane_) * side::count + (side::right - lane_)];
    if (lane_ == side::own) spare_ = input_.first;
  }

  SIMT_FN void run() {
    // The own list comes first, or arrivals would overwrite it.
    const unsigned sides = plan_.stage == Stage::end ? 0 : side::count;
    SIMT_ROLLED
    for (unsigned turn = 0; turn < sides; ++turn) absorb((side::own + turn) % side::count);
    // Every lane has finished with the frames before they are freed.
    warp().sync();
    if (is_keeper()) finish();
  }

 private:
  SIMT_FN static simt::Lanes warp() { return simt::Lanes(~0U); }
  [[nodiscard]] SIMT_FN const Ring& ring() const { return plan_.ring; }
  [[nodiscard]] SIMT_FN bool is_keeper() const { return lane_ < side::count; }

  SIMT_FN void absorb(unsigned from) {
    const bool newborn = plan_.stage == Stage::birth && from == side::own;
    const std::uint32_t count =
        newborn ? ring().beams.born_in(cell_) : warp().shuffle(input_.count, from);
    Frame* frame = warp().shuffle(input_.first, from);
    for (std::uint32_t done = 0, slot = 0; done < count;) {
      if (slot == ring().per_frame && !newborn) {
        frame = warp().shuffle(lane_ == 0 ? frame->next(cell_, plan_.findings) : nullptr, 0);
        if (frame == nullptr) return;
      }
      if (slot == ring().per_frame) slot = 0;
      const std::uint32_t batch =
          simt::min(simt::min(count - done, ring().per_frame - slot), simt::warp_size);
      Particle particle{};
      if (lane_ < batch) {
        particle =
            newborn ? ring().beams.newborn(cell_, done + lane_) : frame->particles()[slot + lane_];
      }
      deposit(ring().beams.pushed(particle), lane_ < batch);
      done += batch;
      slot += batch;
    }
  }

  SIMT_FN void deposit(Particle particle, bool is_real) {
    const unsigned heading = particle.velocity < 0 ? side::left : side::right;
    const unsigned to = particle.cell() == cell_ ? side::own : heading;
    std::uint32_t companions = 0;
    std::uint32_t arrivals = 0;
    for (unsigned each = 0; each < side::count; ++each) {
      const std::uint32_t lanes = warp().ballot(is_real && to == each);
      if (to == each) companions = lanes;
      if (lane_ == each) arrivals = simt::count_bits(lanes);
    }
    Frame* fresh = arrivals > room_ ? append_frame() : nullptr;
    // This batch has been read before any of it is overwritten, and a new frame is every lane's.
    warp().sync();

    const std::uint32_t rank = simt::count_bits(companions & simt::low_bits(lane_));
    const std::uint32_t room = warp().shuffle(room_, to);
    Frame* last = warp().shuffle(last_, to);
    Frame* next = warp().shuffle(fresh, to);
    if (is_real && rank < room) {
      last->particles()[ring().per_frame - room + rank] = particle;
    } else if (is_real && next != nullptr) {
      next->particles()[rank - room] = particle;
    } else if (is_real) {
      simt::fetch_add(&plan_.dropped->particles, 1);
      simt::fetch_add(&plan_.dropped->checksum, particle.checksum());
    }

    if (fresh != nullptr) {
      last_ = fresh;
      room_ += ring().per_frame;
    }
    const std::uint32_t kept = simt::min(arrivals, room_);
    room_ -= kept;
    count_ += kept;
  }

  SIMT_FN Frame* append_frame() {
    Frame* frame = spare_;
    if (frame != nullptr) {
      spare_ = frame->next(cell_, plan_.findings);
    } else {
      frame = static_cast<Frame*>(
          bench::get_safe_block(client_, ring().frame_bytes, cell_, plan_.bounds, plan_.findings));
      if (frame == nullptr) return nullptr;
      frame->link_to(nullptr);
      if (last_ != nullptr) last_->link_to(frame);
    }
    if (last_ == nullptr) output().first = frame;
    return frame;
  }

  /// Frees the frames that arrivals came in, or those that the own list no longer needs.
  SIMT_FN void finish() {
    output().count = count_;
    if (last_ == nullptr) output().first = nullptr;
    if (last_ != nullptr && spare_ != nullptr) last_->link_to(nullptr);
    Frame* frame = lane_ == side::own ? spare_ : input_.first;
    // Counted too, since frames that overlap can form a loop.
    SIMT_ROLLED
    for (std::uint32_t left = ring().frames_in(input_); left > 0 && frame != nullptr; --left) {
      Frame* next = frame->next(cell_, plan_.findings);
      client_.free(frame);
      frame = next;
    }
  }

  [[nodiscard]] SIMT_FN List& output() const { return ring().after[cell_ * side::count + lane_]; }

  Client& client_;
  const Plan& plan_;
  std::uint32_t cell_;
  unsigned lane_ = simt::lane();
  // A keeper's.
  List input_;
  Frame* spare_ = nullptr;  ///< The own list's frames that have not been written yet.
  Frame* last_ = nullptr;
  std::uint32_t room_ = 0;  ///< In `last_`.
  std::uint32_t count_ = 0;
};

struct Step {
  using Args = Plan;

  template <class Client>
  SIMT_FN static void run(Client& client, const bench::Population& population, const Plan& plan) {
    const auto warp = simt::Lanes::whole_warp();
    if (warp.ballot(population.takes_part()) == 0) return;
    CellStep<Client>(client, plan, warp.shuffle(population.member(), 0) / side::count).run();
  }
};

}  // namespace gpumalloc::workloads::particles

namespace gpumalloc::workloads {

/// Particles drift between cells, whose lists of frames grow and shrink.
struct Particles {
  using Kernels = bench::Ungrouped<particles::Step>;

  static bench::Workload describe();
};

}  // namespace gpumalloc::workloads
