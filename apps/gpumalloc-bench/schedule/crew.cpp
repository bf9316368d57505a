#include "apps/gpumalloc-bench/schedule/crew.hpp"

#include "apps/gpumalloc-bench/cases/identity.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

Crew::Crew(const bench::Registry& registry, Supervision settings, std::span<const int> indices) {
  if (settings.profile && indices.size() != 1) {
    throw UsageError("--profile", "takes one case, and so one --device");
  }
  settings.device = indices.empty() ? 0 : indices.front();
  hire(registry, settings, indices.size() < 2);
  // The others may not fall back to the CPU on their own.
  settings.executor = devices_.front().executor;

  const bool wants_every_gpu = indices.empty() && settings.executor == simt::Executor::gpu;
  for (std::size_t member = 1; wants_every_gpu || member < indices.size(); ++member) {
    settings.device = wants_every_gpu ? static_cast<int>(member) : indices[member];
    try {
      hire(registry, settings, false);
    } catch (const NoSuchGpu&) {
      if (wants_every_gpu) break;
      throw;
    } catch (const UsageError& error) {
      const std::string_view message = error.what();
      throw UsageError("--device", formatted("cannot open GPU {}{}", settings.device,
                                             message.substr(message.find(':'))));
    }
  }
  require_one_kind(devices_);
}

void Crew::hire(const bench::Registry& registry, const Supervision& settings, bool alone) {
  supervisors_.push_back(std::make_unique<Supervisor>(registry, settings));
  devices_.push_back(supervisors_.back()->device());
  if (!alone) devices_.back().index = settings.device;
}

void require_one_kind(std::span<const simt::DeviceInfo> devices) {
  for (const simt::DeviceInfo& device : devices) {
    const simt::DeviceInfo& first = devices.front();
    if (kind_of(device) == kind_of(first)) continue;
    throw UsageError(
        "--device", formatted("GPU {} is {} and GPU {} is {}; name GPUs of one kind", first.index,
                              kind_text(kind_of(first)), device.index, kind_text(kind_of(device))));
  }
}

}  // namespace gpumalloc::driver
