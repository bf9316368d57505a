#pragma once

#include <cuda.h>

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "preload/device/counts.hpp"
#include "preload/device/state.hpp"
#include "preload/runtime/driver.hpp"
#include "preload/runtime/null_watch.hpp"
#include "preload/runtime/relink.hpp"

namespace gpumalloc::preload {

/// A library, or a module and the one context that it is in.
using Loaded = std::variant<CUlibrary, CUmodule>;

/// What the counting allocator has found in one context.
struct Counted {
  unsigned long long context_id = 0;
  std::unique_ptr<Counts> counts;
  std::set<std::string, std::less<>> kernels;  ///< The mangled names of those that may allocate.
};

/// The process's relinked modules, and a heap for each context that runs one. Any thread may call.
/// Everything throws std::runtime_error.
class Heaps {
 public:
  explicit Heaps(const Settings& settings) : settings_(settings) {}

  /// The driver may read the cubin until the module is unloaded.
  void add(Loaded loaded, std::unique_ptr<Relinked> relinked);
  std::unique_ptr<Relinked> remove(Loaded loaded);

  // For `cudaLimitMallocHeapSize` in the current context.
  CUresult set_limit(std::size_t bytes);
  [[nodiscard]] std::optional<std::size_t> limit();

  /// Makes the heap if the kernel may need it, and shows it to every module. A graph has no
  /// `kernel`, and may need it.
  void prepare_launch(CUfunction kernel, CUstream stream);
  [[nodiscard]] bool is_relinked(CUfunction kernel);

  /// None unless requests are counted there. The context must have no work under way.
  [[nodiscard]] std::optional<Counted> counts_in(CUcontext context);
  [[nodiscard]] std::uint64_t nulls() { return null_watch_.nulls(); }
  [[nodiscard]] double relink_seconds();

 private:
  struct Module {
    std::unique_ptr<Relinked> relinked;
    std::optional<unsigned long long> context;  ///< None for a library, which is in all.
  };

  struct Heap {
    std::optional<std::size_t> limit;
    std::optional<std::size_t> bytes;
    std::unique_ptr<DriverMemory> memory;  ///< Null until the heap is made.
    bool is_in_use = false;                ///< A launch may have called it.
    State state;
    std::uint64_t version = 0;  ///< Of the modules, when they were last shown the heap.
    std::set<Loaded> shown;
  };

  [[nodiscard]] bool allocates(CUfunction kernel) const;
  CUresult choose_size(Heap& heap) const;
  void make(Heap& heap, const Offer& offer);
  void show(Heap& heap, unsigned long long context);

  const Settings& settings_;
  std::recursive_mutex mutex_;
  std::map<Loaded, Module> modules_;
  std::uint64_t version_ = 0;
  /// Those that may allocate, also of modules that are gone.
  std::set<std::string, std::less<>> kernels_;
  bool aligns_ = false;
  double relink_seconds_ = 0;
  /// By the context's id. A reset gives it a new one, where its handle stays the same.
  std::map<unsigned long long, Heap> heaps_;
  NullWatch null_watch_;
};

}  // namespace gpumalloc::preload
