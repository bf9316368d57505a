#include "apps/gpumalloc-bench/cli/sweep_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <span>
#include <utility>

#include "apps/gpumalloc-bench/cli/located_json.hpp"
#include "apps/gpumalloc-bench/cli/options.hpp"
#include "apps/gpumalloc-bench/plan/values.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/names.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::driver {
namespace {

using Kind = LocatedJson::Kind;

std::string_view kind_name(Kind kind) {
  constexpr std::array names{"null", "true or false", "a number", "a text", "a list", "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

class SweepReader {
 public:
  SweepReader(const bench::Registry& registry, std::string path)
      : path_(std::move(path)),
        directory_(path_ == standard_input ? "" : std::filesystem::path(path_).parent_path()),
        keys_(options_of(registry, "sweep")) {
    for (const OptionSpec& key : keys_) key_names_.push_back(key.name);
  }

  [[nodiscard]] Sweep read() const {
    const LocatedJson root = read_located_json(path_);
    require(root, "the sweep", Kind::object);
    constexpr std::array<std::string_view, 2> names{"defaults", "grids"};
    Sweep file{path_, {}, {}};
    for (const auto& [index, member] : members_of(root, "", names)) {
      if (names.at(index) == "defaults") {
        file.defaults = entries_of(*member, "defaults", Scope::sweep);
      } else {
        file.grids = grids_of(*member);
      }
    }
    if (file.grids.empty()) throw UsageError(place(root, "the sweep"), R"(has no key "grids")");
    return file;
  }

 private:
  [[nodiscard]] std::string place(const LocatedJson& value, std::string_view name) const {
    return fmt::format("{}:{}:{}: {}", path_, value.line, value.column, name);
  }

  void require(const LocatedJson& value, std::string_view name, Kind kind) const {
    if (value.kind == kind) return;
    throw UsageError(place(value, name),
                     fmt::format("must be {}, not {}", kind_name(kind), kind_name(value.kind)));
  }

  /// By the index of their key in `names`.
  [[nodiscard]] std::map<std::size_t, const LocatedJson*> members_of(
      const LocatedJson& object, std::string_view name,
      std::span<const std::string_view> names) const {
    std::map<std::size_t, const LocatedJson*> members;
    for (const LocatedJson& member : object.children) {
      const std::string where = place(member, name.empty() ? "the sweep" : name);
      const std::optional<std::size_t> index = index_of_name(member.key, names);
      if (!index) throw UsageError(where, unknown_key(member.key, names));
      if (const auto [first, is_new] = members.emplace(*index, &member); !is_new) {
        throw UsageError(where, fmt::format("the key '{}' is given twice, first in line {}",
                                            names[*index], first->second->line));
      }
    }
    return members;
  }

  [[nodiscard]] std::string unknown_key(const std::string& key,
                                        std::span<const std::string_view> names) const {
    if (index_of_name(key, key_names_)) {
      return fmt::format("'{}' belongs in defaults, or in one of the grids", key);
    }
    if (key == "schema" || key == "runs") return "this is a results file, not a sweep";
    const std::string_view bare =
        std::string_view(key).substr(std::min(key.find_first_not_of('-'), key.size()), 64);
    return fmt::format("unknown key {}; did you mean '{}'?", bench::excerpt(key),
                       nearest_name(bare, names));
  }

  [[nodiscard]] std::vector<Sweep::Section> grids_of(const LocatedJson& list) const {
    require(list, "grids", Kind::list);
    if (list.children.empty()) throw UsageError(place(list, "grids"), "the list is empty");
    if (list.children.size() > most_cases_with_repeats) {
      throw UsageError(place(list, "grids"),
                       fmt::format("there are {}, and the most is {}", list.children.size(),
                                   most_cases_with_repeats));
    }
    std::vector<Sweep::Section> grids;
    for (const LocatedJson& grid : list.children) {
      const std::string name = fmt::format("grids[{}]", grids.size());
      grids.push_back({entries_of(grid, name, Scope::grid), place(grid, name)});
    }
    return grids;
  }

  [[nodiscard]] Entries entries_of(const LocatedJson& object, const std::string& name,
                                   Scope widest) const {
    require(object, name, Kind::object);
    Entries entries;
    for (const auto& [index, member] : members_of(object, name, key_names_)) {
      const OptionSpec& key = keys_[index];
      const std::string key_path = fmt::format("{}.{}", name, key.name);
      const std::string where = place(*member, key_path);
      if (key.scope > widest) {
        throw UsageError(where, key.scope == Scope::sweep
                                    ? "holds for the whole sweep, so it belongs in defaults"
                                    : "can be given only on the command line");
      }
      entries.emplace(key.name, Entry{text_of(*member, key_path, key.shape), where, true});
    }
    return entries;
  }

  [[nodiscard]] std::string text_of(const LocatedJson& value, const std::string& name,
                                    Shape shape) const {
    if (value.kind != Kind::list) return item_text(value, name, shape);
    if (value.children.empty()) throw UsageError(place(value, name), "the list is empty");
    if (value.children.size() > 1 && (shape == Shape::one || shape == Shape::output_path)) {
      throw UsageError(place(value, name), "takes one value, not a list of them");
    }
    std::vector<std::string> items;
    items.reserve(value.children.size());
    for (const LocatedJson& item : value.children) {
      items.push_back(item_text(item, fmt::format("{}[{}]", name, items.size()), shape));
    }
    return shape == Shape::list ? join_values(items) : join(items, ",");
  }

  [[nodiscard]] std::string item_text(const LocatedJson& item, const std::string& name,
                                      Shape shape) const {
    if (item.kind != Kind::number && item.kind != Kind::text) {
      throw UsageError(place(item, name),
                       fmt::format("must be a number or a text, not {}", kind_name(item.kind)));
    }
    // A path would end there.
    if (item.text.find('\0') != std::string::npos) {
      throw UsageError(place(item, name), "holds a null character");
    }
    if (shape == Shape::one || shape == Shape::list) return item.text;
    if (shape == Shape::output_path) return item.text == "-" ? item.text : beside_file(item.text);
    std::vector<std::string> paths = split_paths(item.text, directory_);
    for (std::string& path : paths) {
      const bool is_rmat = shape == Shape::graphs && lower_case(path).starts_with(rmat_prefix);
      if (!is_rmat) path = beside_file(path);
    }
    return join(paths, ",");
  }

  [[nodiscard]] std::string beside_file(const std::string& path) const {
    return path.empty() ? path : (directory_ / path).string();
  }

  std::string path_;
  std::filesystem::path directory_;
  std::vector<OptionSpec> keys_;
  std::vector<std::string_view> key_names_;
};

}  // namespace

Sweep read_sweep_file(const bench::Registry& registry, const std::string& path) {
  return SweepReader(registry, path).read();
}

}  // namespace gpumalloc::driver
