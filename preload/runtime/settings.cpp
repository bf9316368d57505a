#include "preload/runtime/settings.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <stdexcept>

#include "bench/canonical_name.hpp"
#include "preload/allocators/built_in.hpp"
#include "preload/interface.hpp"
#include "preload/runtime/driver.hpp"
#include "preload/variables.hpp"

GPUMALLOC_EMBED_FATBIN(GPUMALLOC_FATBIN)

namespace gpumalloc::preload {
namespace {

namespace fs = std::filesystem;

/// Found at once, since a relative path would not survive a change of folder.
const fs::path& own_path() {
  static const fs::path& path = *new fs::path([] {
    Dl_info info{};
    if (::dladdr(reinterpret_cast<void*>(&own_path), &info) == 0)
      throw std::runtime_error("the library cannot find its own file");
    return fs::absolute(info.dli_fname);
  }());
  return path;
}

[[gnu::constructor]] void find_own_path() { own_path(); }

Choice choose(const std::string& typed) {
  std::string offered;
  // Opening an adapter runs its constructors, so that is done only if it may be the one.
  for (const bool with_adapters : {false, true}) {
    offered.clear();
    for (const Choice& choice : list_choices(with_adapters)) {
      const std::string name(choice.offer.info.name);
      if (typed.empty() || bench::canonical_name(name) == bench::canonical_name(typed)) {
        if (const std::string reason = choice.why_unfit(); !reason.empty())
          throw std::runtime_error((name + " cannot serve a program: ").append(reason));
        return choice;
      }
      if (choice.offer.why_unfit.empty() && name != counting) offered += ", " + name;
    }
  }
  throw std::runtime_error(std::string(variable::allocator) + ": there is no allocator '" + typed +
                           "'. There are" + offered.substr(1));
}

}  // namespace

AllocatorCode Choice::code() const {
  return {offer.fatbin, offer.index, offer.info.name == counting};
}

std::string Choice::why_unfit() const {
  if (!offer.why_unfit.empty() || file == own_path()) return std::string(offer.why_unfit);
  const std::optional<std::string> variable = global_state_of(code());
  return variable
             ? "it keeps state in the global variable " + *variable + ", and not behind its handle"
             : "";
}

std::vector<Choice> list_choices(bool with_adapters) {
  std::vector<Choice> choices;
  for (const Offer& offer : offers_of(BuiltIn(), embedded_fatbin()))
    choices.push_back({offer, own_path()});
  const fs::path folder = own_path().parent_path() / "gpumalloc";
  if (!with_adapters || !fs::is_directory(folder)) return choices;
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    if (file.extension() != ".so") continue;
    void* object = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* list = object != nullptr ? real_dlsym()(object, "gpumalloc_adapter_offers") : nullptr;
    if (list == nullptr) throw std::runtime_error(::dlerror());
    std::span<const Offer> offers;
    reinterpret_cast<ListOffers>(list)(&offers);
    for (const Offer& offer : offers) {
      choices.push_back({offer, file});
      choices.back().offer.info.origin = origin::external;
    }
  }
  return choices;
}

Settings::Settings()
    : heap_bytes(heap_variable()),
      registers(registers_variable()),
      cache(text_variable(variable::cache)),
      library(own_path()) {
  if (const std::string name = text_variable(variable::allocator); name != untouched)
    allocator = choose(name);
  if (cache.empty() && !text_variable("XDG_CACHE_HOME").empty())
    cache = fs::path(text_variable("XDG_CACHE_HOME")) / "gpumalloc";
  if (cache.empty() && !text_variable("HOME").empty())
    cache = fs::path(text_variable("HOME")) / ".cache" / "gpumalloc";
}

}  // namespace gpumalloc::preload
