#include "preload/hooks/deep_binding.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "preload/runtime/report.hpp"

namespace gpumalloc::preload {
namespace {

/// Whether the process's last opening had RTLD_DEEPBIND. `dlsym` reads it, perhaps before any
/// constructor, and before a sanitizer can serve thread-local variables.
constinit std::atomic<bool> is_deep = false;

using Files = std::set<std::string, std::less<>>;
/// The loader's lock, which is held during a walk, guards it. One of ours could deadlock.
constinit Files* known = nullptr;

/// Calls `visit` for the objects that were not loaded at the last call.
template <class Visit>
void for_each_new_object(Visit visit) {
  std::optional<Files> before;
  auto step = [&](const dl_phdr_info& object) {
    if (known == nullptr) known = new Files;
    if (!before) before = std::exchange(*known, {});
    known->emplace(object.dlpi_name);
    if (!before->contains(object.dlpi_name)) visit(object);
  };
  ::dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* given) {
        (*static_cast<decltype(step)*>(given))(*object);
        return 0;
      },
      &step);
}

/// True of a runtime, static or shared, and of whatever else links or opens the driver.
bool names_driver(const dl_phdr_info& object) {
  const auto has_name = [](std::string_view text) {
    return text.find("libcuda.so") != std::string_view::npos;
  };
  if (has_name(object.dlpi_name)) return false;
  return std::ranges::any_of(std::span(object.dlpi_phdr, object.dlpi_phnum), [&](const auto& part) {
    const auto* start = reinterpret_cast<const char*>(object.dlpi_addr + part.p_vaddr);
    return part.p_type == PT_LOAD && (part.p_flags & PF_R) != 0 && has_name({start, part.p_filesz});
  });
}

[[gnu::destructor]] void check_at_exit() { check_last_opening(); }

}  // namespace

void note_opening(int flags) noexcept {
  check_last_opening();
  const bool binds_deep = (flags & RTLD_DEEPBIND) != 0;
  if (binds_deep) for_each_new_object([](const dl_phdr_info& /*object*/) {});
  is_deep = binds_deep;
}

void check_last_opening() noexcept {
  if (!is_deep) return;
  // This waits for the loader, in case the opening is another thread's and is still under way.
  Dl_info unused{};
  ::dladdr(&is_deep, &unused);
  std::string hidden;
  for_each_new_object([&](const dl_phdr_info& object) {
    if (is_deep && hidden.empty() && names_driver(object)) hidden = object.dlpi_name;
  });
  if (!hidden.empty())
    stop(hidden + " uses CUDA, and RTLD_DEEPBIND hides its calls. Open it without that flag");
}

}  // namespace gpumalloc::preload
