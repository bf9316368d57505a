#include "preload/runtime/recorder.hpp"

#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "preload/interface.hpp"
#include "preload/runtime/kernel_times.hpp"
#include "preload/runtime/report.hpp"
#include "simt/gpu/identity.hpp"

namespace gpumalloc::preload {
namespace {

nlohmann::json describe(CUdevice device) {
  std::array<char, 256> name{};
  int sms = 0;
  std::size_t memory_bytes = 0;
  int driver = 0;
  CUuuid uuid{};
  GPUMALLOC_CALL(cuDeviceGetName, name.data(), static_cast<int>(name.size()) - 1, device);
  GPUMALLOC_CALL(cuDeviceGetAttribute, &sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
  GPUMALLOC_CALL(cuDeviceTotalMem, &memory_bytes, device);
  GPUMALLOC_CALL(cuDriverGetVersion, &driver);
  GPUMALLOC_CALL(cuDeviceGetUuid, &uuid, device);
  return {{"name", name.data()},
          {"index", device},
          {"sms", sms},
          {"memory_bytes", memory_bytes},
          {"driver", simt::gpu::version_text(driver)},
          {"toolkit", simt::gpu::version_text(CUDA_VERSION)},
          {"uuid", simt::gpu::uuid_text(uuid.bytes)},
          {"architecture", "compute_" + std::to_string(architecture_of(device))}};
}

nlohmann::json describe(const Counted& found) {
  const Counts& counts = *found.counts;
  std::map<std::uint64_t, std::string> names;
  for (const std::string& kernel : found.kernels) names[kernel_id(kernel)] = demangle(kernel);
  nlohmann::json counted{{"kernels", nlohmann::json::array()}, {"sizes", nlohmann::json::array()}};
  for (std::uint32_t row = 0; row < Counts::rows; ++row) {
    KernelCounts kernel = counts.kernels[row];
    if (kernel.requests + kernel.double_frees + kernel.foreign_frees == 0) continue;
    if (kernel.requests != 0) kernel.smallest = ~kernel.smallest;
    nlohmann::json& entry = counted["kernels"].emplace_back();
    entry["name"] = names.try_emplace(counts.kernel_ids[row], "other kernels").first->second;
    KernelCounts::fields(kernel, [&](const char* key, std::uint64_t value) { entry[key] = value; });
  }
  for (std::size_t bin = 0; bin < SizeBins::count; ++bin) {
    if (counts.sizes[bin] != 0)
      counted["sizes"].push_back({SizeBins::size_of(bin), counts.sizes[bin]});
  }
  // With its context, since one that outlives a release is reported again.
  counted["context"] = process_name() + ":" + std::to_string(found.context_id);
  return counted;
}

}  // namespace

bool Recorder::before_launch(CUstream stream) {
  CUcontext context = context_of(stream);
  const std::scoped_lock lock(mutex_);
  if (context == nullptr || contexts_.contains(context)) return false;
  const InContext current(context);
  const CUdevice device = contexts_[context] = current_device();
  if (std::exchange(is_open_, true)) return false;
  process_ = ::getpid();
  report(event::began, describe(device));
  return true;
}

void Recorder::note_error(CUresult result) {
  const std::scoped_lock lock(mutex_);
  if (result != CUDA_SUCCESS && !std::exchange(has_error_, true))
    report(event::error, error_name(result));
}

void Recorder::leave_out(CUfunction kernel) {
  const char* name = kernel != nullptr ? kernel_name(kernel) : nullptr;
  const std::scoped_lock lock(mutex_);
  if (name != nullptr) left_out_.emplace(name);
}

void Recorder::close(CUcontext context) {
  std::unique_lock lock(mutex_);
  if (process_ != ::getpid() || contexts_.erase(context) == 0) return;
  // Making a heap takes the two locks in the other order.
  lock.unlock();
  const InContext current(context);
  const CUresult result = GPUMALLOC_DRIVER(cuCtxSynchronize)();
  note_error(result);
  if (result != CUDA_SUCCESS) return;
  if (const auto found = heaps_.counts_in(context)) report(event::counted, describe(*found));
  lock.lock();
  // CUPTI's records are in the context's memory. That of a launch that failed has no time.
  if (!has_error_) kernel_times();
}

std::map<CUcontext, CUdevice> Recorder::open_contexts() {
  const std::scoped_lock lock(mutex_);
  return contexts_;
}

void Recorder::close_device(CUdevice device) {
  for (const auto& [context, its_device] : open_contexts()) {
    if (its_device == device) close(context);
  }
}

void Recorder::finish() {
  // The child of a fork inherits the exit handlers, but not the GPU.
  if (process_ != ::getpid()) return;
  for (const auto& [context, its_device] : open_contexts()) close(context);
  nlohmann::json ended{{"kernels", nlohmann::json::array()},
                       {"nulls", heaps_.nulls()},
                       {"relink_s", heaps_.relink_seconds()}};
  ended["process"] = process_name();
  const std::scoped_lock lock(mutex_);
  is_open_ = false;
  for (const auto& [name, time] : has_error_ ? decltype(kernel_times())() : kernel_times()) {
    if (left_out_.contains(name)) continue;
    ended["kernels"].push_back(
        {{"name", demangle(name)}, {"launches", time.launches}, {"ns", time.nanoseconds}});
  }
  report(event::ended, ended);
}

}  // namespace gpumalloc::preload
