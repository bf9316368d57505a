#include "preload/runtime/heaps.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <utility>

#include "preload/images/cubin.hpp"
#include "preload/interface.hpp"
#include "preload/runtime/report.hpp"

namespace gpumalloc::preload {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t cuda_default_limit = 8 * mebibyte;

/// None if the program has no usable context, which the driver will tell it.
std::optional<unsigned long long> id_of(CUcontext context) {
  unsigned long long id = 0;
  if (context == nullptr || GPUMALLOC_DRIVER(cuCtxGetId)(context, &id) != CUDA_SUCCESS) return {};
  return id;
}

bool is_capturing(CUstream stream) {
  // A null stream is this one in the calls for which it can be captured.
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return GPUMALLOC_DRIVER(cuStreamIsCapturing)(stream != nullptr ? stream : CU_STREAM_PER_THREAD,
                                               &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/// Null if the linker dropped it, along with all the code that would call the heap.
void* state_in(Loaded loaded) {
  CUdeviceptr address = 0;
  const auto* library = std::get_if<CUlibrary>(&loaded);
  const CUresult result =
      library != nullptr
          ? GPUMALLOC_DRIVER(cuLibraryGetGlobal)(&address, nullptr, *library, state_symbol)
          : GPUMALLOC_DRIVER(cuModuleGetGlobal)(&address, nullptr, std::get<CUmodule>(loaded),
                                                state_symbol);
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU) {
    throw std::runtime_error(
        "a module was relinked for a GPU of another architecture. Show the program GPUs of one "
        "architecture, with CUDA_VISIBLE_DEVICES");
  }
  if (result != CUDA_ERROR_NOT_FOUND) check(result, "loading a relinked module");
  return reinterpret_cast<void*>(address);
}

/// A program's limit with room added: 64 MiB, and as much again as the limit, but no more than a
/// quarter of the memory that would stay free.
std::size_t heap_bytes_for(std::size_t limit, std::size_t free_bytes) {
  return limit + std::min(limit, (free_bytes - std::min(limit, free_bytes)) / 4) + 64 * mebibyte;
}

}  // namespace

void Heaps::add(Loaded loaded, std::unique_ptr<Relinked> relinked) {
  const std::scoped_lock lock(mutex_);
  kernels_.insert(relinked->use.kernels.begin(), relinked->use.kernels.end());
  relink_seconds_ += relinked->seconds;
  const bool is_first_to_align = relinked->use.aligns && !std::exchange(aligns_, true);
  for (auto& [id, heap] : heaps_) {
    // Any module may free what this one allocates.
    if (is_first_to_align) heap.shown.clear();
    heap.shown.erase(loaded);
  }
  Module& module = modules_[loaded] = {std::move(relinked)};
  if (std::holds_alternative<CUmodule>(loaded)) module.context = id_of(context_of(nullptr));
  ++version_;
}

std::unique_ptr<Relinked> Heaps::remove(Loaded loaded) {
  const std::scoped_lock lock(mutex_);
  auto removed = modules_.extract(loaded);
  return removed ? std::move(removed.mapped().relinked) : nullptr;
}

CUresult Heaps::set_limit(std::size_t bytes) {
  const std::optional<unsigned long long> id = id_of(context_of(nullptr));
  if (!id) return CUDA_ERROR_INVALID_CONTEXT;
  const std::scoped_lock lock(mutex_);
  Heap& heap = heaps_[*id];
  if (heap.is_in_use) {
    // CUDA fails only if the heap was really used. Here a graph or a virtual call counts as a use.
    if (!settings_.heap_bytes && bytes > heap.limit.value_or(cuda_default_limit)) {
      throw std::runtime_error("the program raises its heap's limit to " + size_text(bytes) +
                               " after a launch that may have used the heap. Give the size "
                               "beforehand, with --heap or GPUMALLOC_HEAP");
    }
    heap.limit = std::max(bytes, heap.limit.value_or(0));
    return CUDA_SUCCESS;
  }
  const InContext current(context_of(nullptr));
  if (heap.memory) heap.memory->release_all();
  const std::optional<std::size_t> earlier = heap.limit;
  heap = {bytes};
  const CUresult result = choose_size(heap);
  if (result != CUDA_SUCCESS) heap = {earlier};
  // CUDA takes its heap's memory now too. An adapter waits, since it can be made only once.
  if (heap.bytes && settings_.allocator && !settings_.allocator->offer.info.is_external())
    make(heap, settings_.allocator->offer);
  return result;
}

std::optional<std::size_t> Heaps::limit() {
  const std::optional<unsigned long long> id = id_of(context_of(nullptr));
  const std::scoped_lock lock(mutex_);
  return id ? std::optional(heaps_[*id].limit.value_or(cuda_default_limit)) : std::nullopt;
}

CUresult Heaps::choose_size(Heap& heap) const {
  if (!settings_.allocator) return CUDA_SUCCESS;
  const AllocatorInfo& info = settings_.allocator->offer.info;
  const std::size_t limit = heap.limit.value_or(cuda_default_limit);
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  GPUMALLOC_CALL(cuMemGetInfo, &free_bytes, &total_bytes);
  if (!settings_.heap_bytes && limit > free_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  heap.bytes = settings_.heap_bytes.value_or(
      info.name == baseline ? limit
                            : std::max(heap_bytes_for(limit, free_bytes), info.smallest_heap));
  // At once, since making a graph fixes that heap's size, long before the launch.
  if (!info.uses_builtin_heap()) return CUDA_SUCCESS;
  return GPUMALLOC_DRIVER(cuCtxSetLimit)(CU_LIMIT_MALLOC_HEAP_SIZE, *heap.bytes);
}

bool Heaps::is_relinked(CUfunction kernel) {
  const std::scoped_lock lock(mutex_);
  const char* name = kernel_name(kernel);
  return name != nullptr && std::ranges::any_of(modules_, [&](const auto& module) {
           return std::ranges::count(cubin_symbols(module.second.relinked->cubin).kernels, name) !=
                  0;
         });
}

bool Heaps::allocates(CUfunction kernel) const {
  const char* name = kernel != nullptr && !kernels_.empty() ? kernel_name(kernel) : nullptr;
  return name != nullptr ? kernels_.contains(name) : !kernels_.empty();
}

void Heaps::prepare_launch(CUfunction kernel, CUstream stream) {
  const std::scoped_lock lock(mutex_);
  if (modules_.empty() || !settings_.allocator) return;
  CUcontext context = context_of(stream);
  const std::optional<unsigned long long> id = id_of(context);
  if (!id) return;
  Heap& heap = heaps_[*id];
  // Until a kernel needs the heap, the program may still set its limit.
  if (heap.version == version_ || (!heap.is_in_use && !allocates(kernel))) return;
  const InContext current(context);
  if (!heap.bytes) check(choose_size(heap), "sizing the heap");
  // An adapter's constructor may wait for the device. The graph's launch will come here again.
  if (is_capturing(stream)) return;
  if (!heap.memory) make(heap, settings_.allocator->offer);
  heap.is_in_use = true;
  show(heap, *id);
}

void Heaps::make(Heap& heap, const Offer& offer) {
  const std::string name(offer.info.name);
  const std::size_t bytes = heap.bytes.value_or(0);
  if (bytes < offer.info.smallest_heap && name != baseline)
    throw std::runtime_error(name + " needs a heap of " + size_text(offer.info.smallest_heap));
  heap.memory = std::make_unique<DriverMemory>();
  if (const char* error = offer.make(*heap.memory, bytes, heap.state)) {
    throw std::runtime_error(name + " cannot make a heap of " + size_text(bytes) + ": " + error);
  }
  // An adapter may have left work in any stream.
  if (offer.info.is_external()) check(GPUMALLOC_DRIVER(cuCtxSynchronize)(), "making the heap");
  heap.state.nulls = null_watch_.add(name, bytes);
  report(event::heap,
         {{"bytes", bytes}, {"doubled", offer.info.uses_builtin_heap() && name != baseline}});
}

void Heaps::show(Heap& heap, unsigned long long context) {
  heap.state.aligns = aligns_;
  for (const auto& [loaded, module] : modules_) {
    if (module.context.value_or(context) != context || !heap.shown.insert(loaded).second) continue;
    if (void* state = state_in(loaded)) heap.memory->upload(state, &heap.state, sizeof heap.state);
  }
  heap.version = version_;
}

std::optional<Counted> Heaps::counts_in(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  const auto found = heaps_.find(id_of(context).value_or(0));
  if (found == heaps_.end() || !found->second.memory || !settings_.allocator ||
      !settings_.allocator->code().counts)
    return std::nullopt;
  const Counts* on_device = nullptr;
  std::memcpy(static_cast<void*>(&on_device), found->second.state.handle, sizeof(void*));
  auto counts = std::make_unique<Counts>();
  found->second.memory->download(counts.get(), on_device, sizeof(Counts));
  return Counted{found->first, std::move(counts), kernels_};
}

double Heaps::relink_seconds() {
  const std::scoped_lock lock(mutex_);
  return relink_seconds_;
}

}  // namespace gpumalloc::preload
