#include "simt/gpu/partition.hpp"

#include <cudaTypedefs.h>

#include <string>
#include <vector>

#include "simt/quietly.hpp"

namespace gpumalloc::simt::gpu {

#if CUDA_VERSION >= 12050
namespace {

/// Through the runtime, so that the program starts on a machine without the driver's library.
template <class Function>
Function entry(const char* name) {
  void* address = nullptr;
  cudaDriverEntryPointQueryResult found{};
  check(cudaGetDriverEntryPointByVersion(name, &address, 12050, cudaEnableDefault, &found),
        "looking for green contexts");
  if (address == nullptr) throw Error(std::string("the driver has no ") + name);
  return reinterpret_cast<Function>(address);
}

#define DRIVER(name, version) entry<PFN_##name##_v##version>(#name)

void check(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* name = nullptr;
  if (DRIVER(cuGetErrorName, 6000)(status, &name) != CUDA_SUCCESS) name = "an unknown error";
  throw Error(std::string(name) + " while " + action);
}

CUdevice device_at(int index) {
  CUdevice device = 0;
  check(DRIVER(cuDeviceGet, 2000)(&device, index), "finding the GPU");
  return device;
}

/// The smallest groups that there can be. Only groups from one split are sure to be disjoint.
std::vector<CUdevResource> split_finely(CUdevice device) {
  CUdevResource whole{};
  check(DRIVER(cuDeviceGetDevResource, 12040)(device, &whole, CU_DEV_RESOURCE_TYPE_SM),
        "listing the SMs");
  unsigned count = whole.sm.smCount;
  std::vector<CUdevResource> groups(count);
  // No kernel here uses clusters, for whose sake a GPU would deal out eight SMs at a time.
  check(DRIVER(cuDevSmResourceSplitByCount, 12040)(groups.data(), &count, &whole, nullptr,
                                                   CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING,
                                                   2),
        "splitting the SMs");
  groups.resize(count);
  return groups;
}

}  // namespace

SmGroups sm_groups(int device) {
  try {
    const std::vector<CUdevResource> groups = split_finely(device_at(device));
    if (groups.empty()) return {};
    return {static_cast<unsigned>(groups.size()), groups.front().sm.smCount};
  } catch (const Error&) {
    return {};
  }
}

Partition::Partition(int device, const SmSplit& wanted) : wanted_(wanted) {
  const CUdevice gpu = device_at(device);
  std::vector<CUdevResource> groups = split_finely(gpu);
  // From the back, so that the service keeps its SMs whatever the main stream is given.
  for (std::size_t role = stream_count, first = 0; role-- > 0;) {
    if (wanted.at(role) == 0) continue;
    const unsigned count = wanted.at(role) / groups.at(0).sm.smCount;
    if (count == 0 || first + count > groups.size()) throw Error("the GPU has no such split");
    CUdevResourceDesc description = nullptr;
    check(DRIVER(cuDevResourceGenerateDesc, 12040)(&description, &groups[first], count),
          "describing a set of SMs");
    first += count;

    CUgreenCtx context = nullptr;
    check(DRIVER(cuGreenCtxCreate, 12040)(&context, description, gpu, CU_GREEN_CTX_DEFAULT_STREAM),
          "creating a green context");
    contexts_.at(role).reset(context);
    CUstream stream = nullptr;
    check(DRIVER(cuGreenCtxStreamCreate, 12050)(&stream, context, CU_STREAM_NON_BLOCKING, 0),
          "creating a stream in a green context");
    streams_.at(role).reset(stream);

    CUdevResource granted{};
    check(DRIVER(cuGreenCtxGetDevResource, 12040)(context, &granted, CU_DEV_RESOURCE_TYPE_SM),
          "counting a green context's SMs");
    granted_.at(role) = granted.sm.smCount;
  }
}

void Partition::DestroyContext::operator()(CUgreenCtx context) const {
  quietly([&] { check(DRIVER(cuGreenCtxDestroy, 12040)(context), "destroying a green context"); });
}

#else

SmGroups sm_groups(int /*device*/) { return {}; }

Partition::Partition(int /*device*/, const SmSplit& wanted) : wanted_(wanted) {
  throw Error("green contexts need a build with CUDA 12.5 or later");
}

void Partition::DestroyContext::operator()(CUgreenCtx /*context*/) const {}

#endif

}  // namespace gpumalloc::simt::gpu
