#include "simt/device.hpp"

#include <unistd.h>

#include <algorithm>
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
  info.sm_groups = {cpu::simulated_sms, 1};
  info.memory_bytes = static_cast<std::uint64_t>(pages) * static_cast<std::uint64_t>(page_bytes);
  return info;
}

class CpuDevice final : public Device {
 public:
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  Memory& memory() override { return memory_; }
  Memory& mapped_memory() override { return memory_; }
  void set_schedule(const Schedule& schedule) override { scheduler_.reset(schedule); }

  SmSplit confine(const SmSplit& wanted) override {
    scheduler_.confine(wanted);
    return wanted;
  }

  void set_host_task(const std::function<void()>& task) override { scheduler_.set_host_task(task); }

  std::optional<KernelResources> load(const Kernel& /*kernel*/) override { return std::nullopt; }

  unsigned resident_blocks(const Kernel& /*kernel*/, Extent block) override {
    // More would only add fibers that poll.
    constexpr unsigned most_per_sm = 4;
    const auto blocks = static_cast<unsigned>(cpu::places.front() / block.count());
    return blocks < info_.sms ? blocks : std::min(blocks / info_.sms, most_per_sm) * info_.sms;
  }

  void launch(Stream stream, const Kernel& kernel, Shape shape, Arguments arguments) override {
    scheduler_.submit(stream, cpu::Launch::of(kernel, shape, arguments));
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
