#include <dlfcn.h>

#include <cstdint>
#include <string>

#include "preload/hooks/deep_binding.hpp"
#include "preload/hooks/table.hpp"
#include "preload/interface.hpp"
#include "preload/runtime/driver.hpp"
#include "preload/runtime/report.hpp"
#include "preload/runtime/settings.hpp"

// The library's symbols. The runtime finds the driver's functions through `dlsym`; a program that
// links the driver finds them by name.

using namespace gpumalloc::preload;

namespace {

[[gnu::noinline]] void* find_and_hook(void* library, const char* name) {
  return hook(name, real_dlsym()(library, name));
}

/// That of a profiler which was preloaded after us, or else the driver's.
void* hooked_next(const char* name) {
  void* next = real_dlsym()(RTLD_NEXT, name);
  return hook(name, next != nullptr ? next : find_in_driver(name));
}

/// Whether everyone who looks for that name finds it in a file whose name has `part`.
bool is_first_found_in(const char* name, std::string_view part) {
  Dl_info info{};
  return ::dladdr(real_dlsym()(RTLD_DEFAULT, name), &info) != 0 &&
         std::string_view(info.dli_fname).find(part) != std::string_view::npos;
}

[[gnu::noinline]] void refuse_namespace() noexcept {
  stop("the program calls dlmopen, which would hide a library's calls of CUDA. Use dlopen");
}

template <class Function>
[[gnu::noinline]] Function* next_in_line(const char* name) noexcept {
  return reinterpret_cast<Function*>(real_dlsym()(RTLD_NEXT, name));
}

}  // namespace

// The C library goes by its caller's address for RTLD_NEXT, RTLD_DEFAULT and the search path, so
// these calls must be jumps. This file is always optimised for that, and a test checks it.
extern "C" void* dlsym(void* __restrict handle, const char* __restrict name) noexcept {
  check_last_opening();
  if (handle != RTLD_NEXT && handle != RTLD_DEFAULT && is_hooked(name))
    return find_and_hook(handle, name);
  return real_dlsym()(handle, name);
}

extern "C" void* dlopen(const char* file, int mode) noexcept {
  note_opening(mode);
  return next_in_line<void*(const char*, int) noexcept>("dlopen")(file, mode);
}

extern "C" void* dlmopen(Lmid_t nsid, const char* file, int mode) noexcept {
  if (nsid != LM_ID_BASE) refuse_namespace();
  note_opening(mode);
  return next_in_line<void*(Lmid_t, const char*, int) noexcept>("dlmopen")(nsid, file, mode);
}

extern "C" void gpumalloc_check_link_order() {
  // There is no next `dlsym` if the C library was loaded before this one.
  if (real_dlsym() == nullptr || is_first_found_in("dlsym", "/libc.so") ||
      is_first_found_in("dlsym", "/libdl.so"))
    stop("libgpumalloc must be linked into the program itself, and not into a library of it");
  if (is_first_found_in("cuLaunchKernel", "/libcuda.so"))
    stop("libgpumalloc must be linked before the driver: put -lgpumalloc before -lcuda");
}

// Every argument of these is an integer or a pointer, which the ABIs of x86-64 and AArch64 pass
// alike, each in a register or in eight bytes of stack. So one signature forwards them all.
using Word = std::uintptr_t;
#define GPUMALLOC_EXPORT(name)                                                                    \
  extern "C" CUresult forward_##name(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,  \
                                     Word) __asm__(#name);                                        \
  CUresult forward_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                          Word j, Word k) {                                                       \
    static const auto call = reinterpret_cast<decltype(&forward_##name)>(hooked_next(#name));     \
    /* Volatile prevents a jump, which may rewrite stack that was no argument. */                 \
    const volatile CUresult result =                                                              \
        call != nullptr ? call(a, b, c, d, e, f, g, h, i, j, k) : CUDA_ERROR_NO_DEVICE;           \
    return result;                                                                                \
  }

GPUMALLOC_EXPORT(cuInit)
GPUMALLOC_EXPORT(cuGetProcAddress)
GPUMALLOC_EXPORT(cuGetProcAddress_v2)
GPUMALLOC_EXPORT(cuLibraryLoadData)
GPUMALLOC_EXPORT(cuLibraryLoadFromFile)
GPUMALLOC_EXPORT(cuLibraryUnload)
GPUMALLOC_EXPORT(cuModuleLoad)
GPUMALLOC_EXPORT(cuModuleLoadData)
GPUMALLOC_EXPORT(cuModuleLoadDataEx)
GPUMALLOC_EXPORT(cuModuleLoadFatBinary)
GPUMALLOC_EXPORT(cuModuleUnload)
GPUMALLOC_EXPORT(cuCtxSetLimit)
GPUMALLOC_EXPORT(cuCtxGetLimit)
GPUMALLOC_EXPORT(cuCtxDestroy)
GPUMALLOC_EXPORT(cuCtxDestroy_v2)
GPUMALLOC_EXPORT(cuDevicePrimaryCtxReset)
GPUMALLOC_EXPORT(cuDevicePrimaryCtxReset_v2)
GPUMALLOC_EXPORT(cuDevicePrimaryCtxRelease)
GPUMALLOC_EXPORT(cuDevicePrimaryCtxRelease_v2)
GPUMALLOC_EXPORT(cuLaunchKernel)
GPUMALLOC_EXPORT(cuLaunchKernel_ptsz)
GPUMALLOC_EXPORT(cuLaunchKernelEx)
GPUMALLOC_EXPORT(cuLaunchKernelEx_ptsz)
GPUMALLOC_EXPORT(cuLaunchCooperativeKernel)
GPUMALLOC_EXPORT(cuLaunchCooperativeKernel_ptsz)
GPUMALLOC_EXPORT(cuLaunchCooperativeKernelMultiDevice)
GPUMALLOC_EXPORT(cuGraphLaunch)
GPUMALLOC_EXPORT(cuGraphLaunch_ptsz)
GPUMALLOC_EXPORT(cuLaunch)
GPUMALLOC_EXPORT(cuLaunchGrid)
GPUMALLOC_EXPORT(cuLaunchGridAsync)

/// A `ListAllocators`.
extern "C" void gpumalloc_list_allocators(bool with_adapters, EachAllocator each) {
  stop_on_error([&] {
    for (const Choice& choice : list_choices(with_adapters)) {
      const gpumalloc::AllocatorInfo& info = choice.offer.info;
      if (info.name == counting) continue;
      each(std::string(info.name).c_str(), std::string(info.origin).c_str(),
           std::string(info.revision).c_str(), choice.why_unfit().c_str());
    }
  });
}
