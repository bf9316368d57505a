#include "apps/gpumalloc-bench/cases/identity.hpp"

#include "apps/gpumalloc-bench/axes/values.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

CaseIdentity identity_of(const bench::Case& spec) {
  CaseIdentity identity{std::string(spec.workload->name),
                        {{"seed", value_text(spec.params.at("seed"))}},
                        std::string(spec.backend->info.name),
                        std::string(spec.mode->name)};
  for (const bench::Option& option : spec.workload->options) {
    const auto given = spec.params.find(option.name);
    if (given != spec.params.end()) identity.params.emplace(option.name, value_text(given->second));
  }
  return identity;
}

std::string identity_text(const CaseIdentity& identity) {
  std::string text = formatted("{} {} {}", identity.allocator, identity.workload, identity.mode);
  for (const auto& [name, value] : identity.params) text += formatted(" {}={}", name, value);
  return text;
}

DeviceKind kind_of(const simt::DeviceInfo& device) {
  return {device.executor, device.name, device.sms};
}

std::string kind_text(const DeviceKind& kind) {
  return formatted("{} ({} SMs)", kind.name, kind.sms);
}

}  // namespace gpumalloc::driver
