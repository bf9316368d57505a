#include "simt/range.hpp"

// The C interface, since toolkits before 12.9 have no other.
#include <nvtx3/nvToolsExt.h>

namespace gpumalloc::simt {
namespace {

nvtxDomainHandle_t domain() {
  static const nvtxDomainHandle_t handle = nvtxDomainCreateA("gpumalloc");
  return handle;
}

}  // namespace

void ProfilerRange::push(const std::string& name) {
  const nvtxEventAttributes_t attributes{.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message = {.ascii = name.c_str()}};
  nvtxDomainRangePushEx(domain(), &attributes);
}

void ProfilerRange::pop() { nvtxDomainRangePop(domain()); }

}  // namespace gpumalloc::simt
