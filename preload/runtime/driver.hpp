#pragma once

#include <cuda.h>

#include <atomic>
#include <cstddef>
#include <set>

#include "simt/memory.hpp"

// The real driver, past the library's own hooks.
namespace gpumalloc::preload {

using Dlsym = void* (*)(void*, const char*) noexcept;
/// The C library's.
Dlsym real_dlsym() noexcept;

/// Null if there is no driver, or it lacks the function.
void* find_in_driver(const char* name);

/// A function of the driver's. The loader holds a lock while a library's constructor calls our
/// hooks, so looking one up with a lock of ours held could deadlock. `find_all` comes first.
class DriverFunction {
 public:
  constexpr explicit DriverFunction(const char* name) : name_(name) {}

  /// Throws std::runtime_error if the driver lacks it.
  void* get();
  /// Makes it one of those that `find_all` finds.
  bool enlist();
  static void find_all();

 private:
  const char* name_;
  std::atomic<void*> address_ = nullptr;
  DriverFunction* next_ = nullptr;
};

template <class Name>
inline constinit DriverFunction driver_function{Name()()};
template <class Name>
inline const bool is_enlisted = driver_function<Name>.enlist();

template <class Function, class Name>
Function* driver_function_named(Name /*name*/) {
  static_cast<void>(is_enlisted<Name>);
  return reinterpret_cast<Function*>(driver_function<Name>.get());
}

/// Throws std::runtime_error.
void check(CUresult result, const char* call);
const char* error_name(CUresult result);

#define GPUMALLOC_QUOTE(name) #name
/// The function of that name, in the version that cuda.h selects.
#define GPUMALLOC_DRIVER(name) \
  driver_function_named<decltype(name)>([] { return GPUMALLOC_QUOTE(name); })
#define GPUMALLOC_CALL(name, ...) check(GPUMALLOC_DRIVER(name)(__VA_ARGS__), #name)

/// False until `cuInit` has succeeded.
bool has_device();
/// 90 for sm_90.
unsigned architecture_of(CUdevice device);
/// Of the current context, or the first if there is none.
CUdevice current_device();
/// The context that work in the stream runs in. For a green context that is the primary one, whose
/// modules and memory it shares. Null if there is none.
CUcontext context_of(CUstream stream);

/// Mangled. The runtime passes a CUkernel as if it were a CUfunction.
const char* kernel_name(CUfunction kernel);

/// Makes a context current, and allows this thread's calls while another thread captures a graph.
class InContext {
 public:
  explicit InContext(CUcontext context);
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext();

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

/// The current context's memory, through a stream that waits for none of the program's. It stops
/// the program on an error, since it is called from other shared objects, which cannot catch ours.
class DriverMemory final : public simt::Memory {
 public:
  DriverMemory();

  void* allocate(std::size_t bytes) override;
  void release(void* pointer) noexcept override;
  void fill(void* target, unsigned char value, std::size_t bytes) override;
  void upload(void* target, const void* source, std::size_t bytes) override;
  void download(void* target, const void* source, std::size_t bytes) override;
  /// The library sizes that heap, for the program as a whole.
  std::size_t reserve_builtin_heap(std::size_t bytes) override { return bytes; }
  void release_all();

 private:
  CUstream stream_ = nullptr;
  std::set<void*> held_;
};

}  // namespace gpumalloc::preload
