#include "preload/hooks/deep_binding.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "preload/runtime/report.hpp"

namespace gpumalloc::preload {
namespace {

template <class Visit>
void for_each_object(Visit visit) {
  ::dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* given) {
        (*static_cast<Visit*>(given))(*object);
        return 0;
      },
      &visit);
}

/// True of a runtime, static or shared, and of whatever else links or opens the driver.
bool names_driver(const dl_phdr_info& object) {
  return std::ranges::any_of(std::span(object.dlpi_phdr, object.dlpi_phnum), [&](const auto& part) {
    const auto* start = reinterpret_cast<const char*>(object.dlpi_addr + part.p_vaddr);
    return part.p_type == PT_LOAD && (part.p_flags & PF_R) != 0 &&
           std::string_view(start, part.p_filesz).find("libcuda.so") != std::string_view::npos;
  });
}

struct DeepOpening {
  std::set<std::string, std::less<>> loaded_before;

  ~DeepOpening() { note_opening(0); }
};

/// A plain pointer, since `dlsym` reads it in every thread, and perhaps before any constructor.
thread_local DeepOpening* unchecked = nullptr;

}  // namespace

void note_opening(int flags) noexcept {
  check_last_opening();
  unchecked = nullptr;
  if ((flags & RTLD_DEEPBIND) == 0) return;
  thread_local DeepOpening opening;
  opening.loaded_before.clear();
  for_each_object(
      [](const dl_phdr_info& object) { opening.loaded_before.emplace(object.dlpi_name); });
  unchecked = &opening;
}

void check_last_opening() noexcept {
  const DeepOpening* opening = unchecked;
  if (opening == nullptr) return;
  std::string hidden;
  for_each_object([&](const dl_phdr_info& object) {
    if (opening->loaded_before.contains(object.dlpi_name)) return;
    // Not sooner: a profiler's own `dlopen` may call `dlsym` before anything is loaded.
    unchecked = nullptr;
    if (hidden.empty() && names_driver(object)) hidden = object.dlpi_name;
  });
  if (!hidden.empty())
    stop(hidden + " uses CUDA, and RTLD_DEEPBIND hides its calls. Open it without that flag");
}

}  // namespace gpumalloc::preload
