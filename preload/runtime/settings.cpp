#include "preload/runtime/settings.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <stdexcept>

#include "bench/canonical_name.hpp"
#include "preload/allocators/built_in.hpp"
#include "preload/interface.hpp"
#include "preload/runtime/driver.hpp"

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

std::string setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

/// A number, which may end in K, M, G or T, and then in B or iB. It is rounded down.
std::optional<std::size_t> read_number(const char* name, double least, double most,
                                       const char* example) {
  const std::string typed = setting(name);
  if (typed.empty()) return std::nullopt;
  const std::string text = bench::canonical_name(typed);
  double number = 0;
  const char* end =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if ((end == prefix || end == prefix + "b" || end == prefix + "ib") && number >= least &&
        number <= most)
      return static_cast<std::size_t>(number);
    number *= 1024;
  }
  throw std::runtime_error(std::string(name) + ": '" + typed + "' is not " + example);
}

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
    : heap_bytes(
          read_number(variable::heap, 0x1p20, 0x1p40, "a size from 1MiB to 1TiB, such as 512MiB")),
      registers(read_number(variable::registers, 32, 255, "a number from 32 to 255")),
      cache(setting(variable::cache)),
      library(own_path()) {
  if (const std::string name = setting(variable::allocator); name != untouched)
    allocator = choose(name);
  if (cache.empty() && !setting("XDG_CACHE_HOME").empty())
    cache = fs::path(setting("XDG_CACHE_HOME")) / "gpumalloc";
  if (cache.empty() && !setting("HOME").empty())
    cache = fs::path(setting("HOME")) / ".cache" / "gpumalloc";
}

}  // namespace gpumalloc::preload
