#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "simt/atomic.hpp"
#include "simt/device.hpp"
#include "simt/thread.hpp"

namespace gpumalloc::service {

/// More than any GPU's SM numbers, gaps included.
inline constexpr unsigned sm_numbers = 512;

/// The roles are named by the streams that they have in a split launch.
using Role = simt::Stream;

/// Finds out on which SMs each role really runs.
class SmUsage {
 public:
  /// What kernels sign. A default one records nothing.
  struct Sheet {
    std::uint32_t* marks = nullptr;

    SIMT_FN void sign(Role role) const {
      if (marks == nullptr || simt::thread_in_block() != 0) return;
      // A store, since atomics from a large grid would queue.
      simt::store(marks + static_cast<std::size_t>(role) * sm_numbers + simt::sm_id() % sm_numbers,
                  1);
    }
  };

  struct Count {
    simt::SmSplit by_role{};
    unsigned shared = 0;  ///< SMs on which more than one role has run.
  };

  explicit SmUsage(simt::Memory& memory) : marks_(memory, simt::stream_count * sm_numbers) {
    marks_.zero();
  }

  [[nodiscard]] Sheet sheet() const { return {marks_.data()}; }

  [[nodiscard]] Count count() const {
    const std::vector<std::uint32_t> marks = marks_.download();
    Count count;
    for (unsigned sm = 0; sm < sm_numbers; ++sm) {
      unsigned roles = 0;
      for (std::size_t role = 0; role < simt::stream_count; ++role) {
        count.by_role.at(role) += marks[role * sm_numbers + sm];
        roles += marks[role * sm_numbers + sm];
      }
      count.shared += roles > 1 ? 1 : 0;
    }
    return count;
  }

 private:
  simt::Buffer<std::uint32_t> marks_;
};

}  // namespace gpumalloc::service
