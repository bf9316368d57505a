#include "preload/runtime/driver.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "preload/runtime/report.hpp"

namespace gpumalloc::preload {
namespace {

DriverFunction* last_enlisted = nullptr;

CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

/// Past our hooks, and those of a profiler.
void* find_in_c_library(const char* name) noexcept {
#ifdef __aarch64__
  return ::dlvsym(RTLD_NEXT, name, "GLIBC_2.17");
#else
  return ::dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
#endif
}

}  // namespace

Dlsym real_dlsym() noexcept {
  static void* const found = find_in_c_library("dlsym");
  return reinterpret_cast<Dlsym>(found);
}

void* find_in_driver(const char* name) {
  const auto open = reinterpret_cast<decltype(&::dlopen)>(find_in_c_library("dlopen"));
  // Never closed. A static here would be one more lock.
  void* library = open("libcuda.so.1", RTLD_NOW);
  return library != nullptr ? real_dlsym()(library, name) : nullptr;
}

void* DriverFunction::get() {
  if (address_ == nullptr) address_ = find_in_driver(name_);
  if (address_ != nullptr) return address_;
  const char* cause = ::dlerror();
  throw std::runtime_error(std::string("the driver must be that of CUDA 12.5 or later, and have ") +
                           name_ + ": " + (cause != nullptr ? cause : "it is null"));
}

bool DriverFunction::enlist() {
  next_ = std::exchange(last_enlisted, this);
  return true;
}

void DriverFunction::find_all() {
  for (DriverFunction* each = last_enlisted; each != nullptr; each = each->next_)
    each->address_ = find_in_driver(each->name_);
}

const char* error_name(CUresult result) {
  const char* name = nullptr;
  return GPUMALLOC_DRIVER(cuGetErrorName)(result, &name) == CUDA_SUCCESS ? name
                                                                         : "an unknown error";
}

void check(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with " + error_name(result));
}

bool has_device() {
  CUdevice device = 0;
  return GPUMALLOC_DRIVER(cuDeviceGet)(&device, 0) == CUDA_SUCCESS;
}

unsigned architecture_of(CUdevice device) {
  int major = 0;
  int minor = 0;
  GPUMALLOC_CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                 device);
  GPUMALLOC_CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                 device);
  return static_cast<unsigned>(10 * major + minor);
}

CUdevice current_device() {
  CUdevice device = 0;
  if (GPUMALLOC_DRIVER(cuCtxGetDevice)(&device) != CUDA_SUCCESS)
    GPUMALLOC_CALL(cuDeviceGet, &device, 0);
  return device;
}

CUcontext context_of(CUstream stream) {
  // CUDA 12.4's header lacks it.
  const auto get = driver_function_named<CUresult(CUstream, CUcontext*, CUgreenCtx*)>(
      [] { return "cuStreamGetCtx_v2"; });
  CUcontext context = nullptr;
  CUgreenCtx green = nullptr;
  return get(stream, &context, &green) == CUDA_SUCCESS ? context : nullptr;
}

const char* kernel_name(CUfunction kernel) {
  const char* name = nullptr;
  if (GPUMALLOC_DRIVER(cuFuncGetName)(&name, kernel) == CUDA_SUCCESS ||
      GPUMALLOC_DRIVER(cuKernelGetName)(&name, reinterpret_cast<CUkernel>(kernel)) == CUDA_SUCCESS)
    return name;
  return nullptr;
}

InContext::InContext(CUcontext context) {
  GPUMALLOC_CALL(cuCtxPushCurrent, context);
  GPUMALLOC_CALL(cuThreadExchangeStreamCaptureMode, &mode_);
}

InContext::~InContext() {
  stop_on_error([&] {
    CUcontext context = nullptr;
    GPUMALLOC_CALL(cuThreadExchangeStreamCaptureMode, &mode_);
    GPUMALLOC_CALL(cuCtxPopCurrent, &context);
  });
}

DriverMemory::DriverMemory() { GPUMALLOC_CALL(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING); }

void* DriverMemory::allocate(std::size_t bytes) {
  return stop_on_error([&] {
    CUdeviceptr pointer = 0;
    const CUresult result = GPUMALLOC_DRIVER(cuMemAlloc)(&pointer, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
      stop("the GPU has no room for a heap of " + size_text(bytes) +
           ". Ask for less with --heap or GPUMALLOC_HEAP");
    }
    check(result, "cuMemAlloc");
    return *held_.insert(reinterpret_cast<void*>(pointer)).first;
  });
}

void DriverMemory::release(void* pointer) noexcept {
  stop_on_error([&] { GPUMALLOC_CALL(cuMemFree, address(pointer)); });
  held_.erase(pointer);
}

void DriverMemory::release_all() {
  while (!held_.empty()) release(*held_.begin());
}

void DriverMemory::fill(void* target, unsigned char value, std::size_t bytes) {
  stop_on_error([&] {
    GPUMALLOC_CALL(cuMemsetD8Async, address(target), value, bytes, stream_);
    GPUMALLOC_CALL(cuStreamSynchronize, stream_);
  });
}

void DriverMemory::upload(void* target, const void* source, std::size_t bytes) {
  stop_on_error([&] {
    GPUMALLOC_CALL(cuMemcpyHtoDAsync, address(target), source, bytes, stream_);
    GPUMALLOC_CALL(cuStreamSynchronize, stream_);
  });
}

void DriverMemory::download(void* target, const void* source, std::size_t bytes) {
  stop_on_error([&] {
    GPUMALLOC_CALL(cuMemcpyDtoHAsync, target, address(source), bytes, stream_);
    GPUMALLOC_CALL(cuStreamSynchronize, stream_);
  });
}

}  // namespace gpumalloc::preload
