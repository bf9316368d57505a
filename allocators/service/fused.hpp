#pragma once

#include <cstdint>

#include "allocators/service/client.hpp"
#include "allocators/service/meeting.hpp"
#include "allocators/service/servers.hpp"
#include "simt/kernel.hpp"

namespace gpumalloc::service {

/// How the blocks of a fused kernel divide the roles among themselves. Roles go by SM, so that each
/// has SMs of its own without green contexts.
struct RoleAssignment {
  /// In device memory, and zero at the launch.
  struct Roll {
    std::uint32_t sms[sm_numbers / 32];  ///< A bit for each that has a block.
    alignas(128) std::uint32_t blocks_by_sm[sm_numbers];
    std::uint32_t finished;  ///< Of the application's blocks.
  };

  struct Seat {
    Role role;
    Crew crew;  ///< Empty for a block that has nothing to do.
  };

  Roll* roll;
  std::uint32_t manager_sms;
  std::uint32_t collector_sms;
  std::uint32_t app_sms;
  std::uint32_t blocks_per_sm;
  std::uint32_t servers_per_sm;

  /// By one thread of each block. The grid must fill every SM that it touches.
  [[nodiscard]] SIMT_FN Seat take(Control& control) const {
    const std::uint32_t sm = simt::sm_id() % sm_numbers;
    const std::uint32_t slot = simt::fetch_add(&roll->blocks_by_sm[sm], 1);
    if (slot == 0) simt::fetch_or(&roll->sms[sm / 32], 1U << sm % 32);
    if (!meet(control, static_cast<std::uint32_t>(simt::block_count()))) return {};

    std::uint32_t rank = 0;
    std::uint32_t sms = 0;
    for (unsigned word = 0; word < sm_numbers / 32; ++word) {
      const std::uint32_t bits = simt::load(&roll->sms[word]);
      sms += simt::count_bits(bits);
      if (word <= sm / 32) rank += simt::count_bits(bits & simt::low_bits(sm - 32 * word));
    }
    const std::uint32_t service_sms = manager_sms + collector_sms;
    // Every block finds the same, so none is left waiting for an empty seat.
    if (std::uint64_t{sms} * blocks_per_sm != simt::block_count() || sms <= service_sms) {
      simt::store(&control.arrivals, Control::never_met);
      return {};
    }
    if (rank < manager_sms) return seat(Role::manager, rank, manager_sms, slot, servers_per_sm);
    if (rank < service_sms) {
      return seat(Role::collector, rank - manager_sms, collector_sms, slot, servers_per_sm);
    }
    return seat(Role::main, rank - service_sms, simt::min(app_sms, sms - service_sms), slot,
                blocks_per_sm);
  }

 private:
  /// Numbered across the SMs first, as the hardware deals out a grid.
  SIMT_FN static Seat seat(Role role, std::uint32_t rank, std::uint32_t sms, std::uint32_t slot,
                           std::uint32_t slots) {
    if (rank >= sms || slot >= slots) return {};
    return {role, {slot * sms + rank, slots * sms}};
  }
};

/// The fused launch: one kernel, all resident at once, whose blocks take the three roles. So it
/// also runs where kernels run one by one. `Application::run(shared, client, block, args...)` is
/// called by a whole block for each of `app_blocks` numbers, and must flush.
template <Handle H, class Application>
struct Fused {
  static constexpr simt::Role role = simt::Role::fused;

  struct Shared {
    RoleAssignment::Seat seat;
    typename PerThread<H>::Shared server;
    typename Application::Shared application;
  };

  template <class... Args>
  SIMT_FN static void run(Shared& shared, const H& handle, const Mailboxes& boxes,
                          const RoleAssignment& assignment, std::uint32_t app_blocks,
                          const Args&... args) {
    if (simt::thread_in_block() == 0) shared.seat = assignment.take(*boxes.control);
    simt::sync_block();
    const RoleAssignment::Seat seat = shared.seat;
    if (seat.crew.blocks == 0) return;
    if (seat.role == Role::manager)
      return Manager<H>::work(shared.server, handle, boxes, seat.crew);
    if (seat.role == Role::collector) {
      return Collector<H>::work(shared.server, handle, boxes, seat.crew);
    }

    for (std::uint32_t block = seat.crew.block; block < app_blocks; block += seat.crew.blocks) {
      Application::run(shared.application, Client(boxes), block, args...);
    }
    simt::sync_block();
    // Both orders: every block's requests come before the stop that the last one writes.
    if (simt::thread_in_block() == 0 &&
        simt::fetch_add<simt::acq_rel>(&assignment.roll->finished, 1) + 1 == seat.crew.blocks) {
      simt::store<simt::release>(&boxes.control->stop, 1);
    }
  }
};

}  // namespace gpumalloc::service
