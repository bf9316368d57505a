#include "simt/device.hpp"

#include <unistd.h>

#include <chrono>

#include "simt/cpu/memory.hpp"
#include "simt/cpu/scheduler.hpp"

namespace gpumalloc::simt {
namespace {

DeviceInfo describe_host() {
  const long pages = sysconf(_SC_PHYS_PAGES);
  const long page_bytes = sysconf(_SC_PAGESIZE);
  if (pages < 0 || page_bytes < 0) throw Error("cannot tell how much memory this machine has");
  DeviceInfo info;
  info.name = "CPU executor";
  info.sms = cpu::simulated_sms;
  info.memory_bytes = static_cast<std::uint64_t>(pages) * static_cast<std::uint64_t>(page_bytes);
  return info;
}

class CpuDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Memory& memory() override { return memory_; }
  void set_schedule(const Schedule& schedule) override { scheduler_.reset(schedule); }
  std::optional<KernelResources> load(const Kernel& /*kernel*/) override { return std::nullopt; }

  void launch(Stream stream, const Kernel& kernel, Shape shape, Arguments arguments) override {
    if (kernel.bind_cpu == nullptr) throw Error("this kernel was built for the GPU alone");
    scheduler_.submit(stream, {kernel.bind_cpu(arguments), shape, kernel.shared_bytes});
  }

  void synchronize(Stream stream) override { scheduler_.run_until_idle(stream); }

  Timing time(const Kernel& kernel, Shape shape, Arguments arguments) override {
    const auto start = std::chrono::steady_clock::now();
    launch(Stream::main, kernel, shape, arguments);
    synchronize(Stream::main);
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    return {taken.count()};
  }

 private:
  DeviceInfo info_ = describe_host();
  cpu::Scheduler scheduler_;
  cpu::HostMemory memory_;
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

}  // namespace gpumalloc::simt
