// A tool that NVTX loads through NVTX_INJECTION64_PATH. It prints each range on standard error, as
// `nvtx PID domain@name` for a push and `nvtx PID domain@` for a pop, and `nvtx PID exit` at an
// orderly exit.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

/// The handle is the name, which NVTX's C++ interface keeps for the life of the process.
nvtxDomainHandle_t create_domain(const char* name) {
  return reinterpret_cast<nvtxDomainHandle_t>(const_cast<char*>(name));
}

int print(nvtxDomainHandle_t domain, const char* name) {
  std::fprintf(stderr, "nvtx %d %s@%s\n", ::getpid(), reinterpret_cast<const char*>(domain), name);
  return 0;
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* attributes) {
  return print(domain, attributes->message.ascii);
}

int pop(nvtxDomainHandle_t domain) { return print(domain, ""); }

}  // namespace

extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size) == 0) return 0;
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(&create_domain);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(&push);
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(&pop);
  return std::atexit([] { std::fprintf(stderr, "nvtx %d exit\n", ::getpid()); }) == 0 ? 1 : 0;
}
