#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "bench/mode.hpp"
#include "bench/options.hpp"
#include "simt/device.hpp"

// Which SMs the application and the service get, and how they are launched.
namespace gpumalloc::bench {

enum class Launch : std::uint8_t {
  split,  ///< A kernel for each role, in green contexts.
  fused,  ///< One kernel whose blocks take the roles.
};

/// The axes that a direct call does not have.
inline constexpr std::array<std::string_view, 3> service_options{"manager-sms", "collector-sms",
                                                                 "launch"};

/// Appends the axes of a workload that can go through the service. `--launch` is for those that
/// list their kernels as `Fusable`.
std::vector<Option> with_placement(std::vector<Option> options, bool fusable);

/// Leaves only the options that shape a case on this route, and puts numbers for their `auto` and
/// `rest` where there are any. With `blocks-per-sm` it sets `threads`.
Params resolve_placement(Params params, Route route, const simt::DeviceInfo& device,
                         bool kernels_run_together = true);

struct Placement {
  Launch launch = Launch::split;
  simt::SmSplit sms{};  ///< All zero for a direct call without `app-sms`.
  bool needs_green_contexts = false;
};

/// Absent options take their defaults. Throws Unsupported, with the nearest split that can be had.
Placement place(const Params& params, Route route, const simt::DeviceInfo& device);

/// Holds a device's streams to their SMs for as long as it lives.
class Confinement {
 public:
  Confinement(simt::Device& device, const Placement& placement)
      : device_(device),
        granted_(placement.needs_green_contexts ? device.confine(placement.sms) : placement.sms) {}
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement() { device_.confine({}); }

  [[nodiscard]] const simt::SmSplit& granted() const { return granted_; }

 private:
  simt::Device& device_;
  simt::SmSplit granted_;
};

}  // namespace gpumalloc::bench
