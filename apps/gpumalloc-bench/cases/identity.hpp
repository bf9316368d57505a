#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "bench/registry.hpp"
#include "simt/device.hpp"

namespace gpumalloc::driver {

/// What a case is, whether it has run or not, and whichever build ran it.
struct CaseIdentity {
  std::string workload;
  /// As `value_text` gives them, `seed` included.
  std::map<std::string, std::string, std::less<>> params;
  std::string allocator;
  std::string mode;

  friend auto operator<=>(const CaseIdentity&, const CaseIdentity&) = default;
};

/// Equal to that of the case's result, once stored.
CaseIdentity identity_of(const bench::Case& spec);

/// For messages: `turnstile alloc-free per-warp seed=1 size=64`.
std::string identity_text(const CaseIdentity& identity);

/// Results of two kinds are never pooled. The SMs tell a MIG slice from the whole GPU.
struct DeviceKind {
  simt::Executor executor = simt::Executor::cpu;
  std::string name;
  std::uint64_t sms = 0;

  friend auto operator<=>(const DeviceKind&, const DeviceKind&) = default;
};

DeviceKind kind_of(const simt::DeviceInfo& device);

/// For messages: `NVIDIA H100 80GB HBM3 (132 SMs)`.
std::string kind_text(const DeviceKind& kind);

}  // namespace gpumalloc::driver
