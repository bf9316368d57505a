#include "apps/gpumalloc-bench/comparison/comparison.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

using Warnings = std::vector<std::string>;
using Cases = std::vector<const StoredResult*>;
using Places = std::map<std::reference_wrapper<const CaseIdentity>, std::size_t,
                        std::less<CaseIdentity>>;  // NOLINT(modernize-use-transparent-functors)

std::map<DeviceKind, Cases> by_device(const StoredResults& stored) {
  std::map<DeviceKind, Cases> groups;
  for (const StoredResult& result : stored.results) {
    groups[stored.device_of(result)].push_back(&result);
  }
  return groups;
}

/// One of the two files, and where its results go in a match.
struct Side {
  std::string_view name;
  const StoredResults& stored;
  const StoredResult* Match::* slot;
  std::map<DeviceKind, Cases> cases = by_device(stored);
  std::size_t repeats = 0;

  void add_to(std::vector<Match>& matches, Places& places, const DeviceKind& device) {
    const auto own = cases.find(device);
    if (own == cases.end()) return;
    for (const StoredResult* result : own->second) {
      const auto [place, is_new] = places.try_emplace(result->identity, matches.size());
      if (is_new) matches.emplace_back();
      const StoredResult*& held = matches[place->second].*slot;
      if (held != nullptr) ++repeats;
      if (held == nullptr || held->is_profiled() || !result->is_profiled()) held = result;
    }
  }

  [[nodiscard]] std::string devices() const {
    std::vector<std::string> names;
    names.reserve(cases.size());
    for (const auto& group : cases) names.push_back(kind_text(group.first));
    return join(names, " and ");
  }

  void warn(Warnings& warnings) const {
    if (stored.results.empty()) warnings.push_back(formatted("{} has no results", name));
    if (stored.stopped_early()) {
      warnings.push_back(formatted("{} stopped early, so some of its cases never ran", name));
    }
    if (repeats > 0) {
      warnings.push_back(
          formatted("{} has a case more than once: the last result counts, which leaves out {}",
                    name, repeats));
    }
  }
};

std::vector<Pairing> pair_devices(const Side& before, const Side& after, Warnings& warnings) {
  std::set<DeviceKind> kinds;
  for (const Side* side : {&before, &after}) {
    for (const auto& group : side->cases) kinds.insert(group.first);
  }
  const std::size_t fewest = std::min(before.cases.size(), after.cases.size());
  const bool one_each = before.cases.size() == 1 && after.cases.size() == 1;
  if (fewest > 0 && kinds.size() > fewest) {
    warnings.push_back(formatted(
        "the devices differ: OLD is from {}, and NEW from {}; {}", before.devices(),
        after.devices(),
        one_each ? "a change may be the device's" : "each is compared only with its own kind"));
  }
  if (one_each) return {{before.cases.begin()->first, after.cases.begin()->first, {}, {}}};
  std::vector<Pairing> pairings;
  pairings.reserve(kinds.size());
  for (const DeviceKind& kind : kinds) pairings.push_back({kind, kind, {}, {}});
  return pairings;
}

/// Reasons for a change that the tables do not show.
void warn_of_conditions(const Comparison& comparison, const Side& before, const Side& after,
                        Warnings& warnings) {
  std::set<std::string> found;
  bool any_match = false;
  for (const Pairing& pairing : comparison.pairings) {
    for (const Match& match : pairing.matches) {
      if (match.before == nullptr || match.after == nullptr) continue;
      any_match = true;
      const StoredRun& old_run = before.stored.runs[match.before->run];
      const StoredRun& new_run = after.stored.runs[match.after->run];
      const auto differ = [&](std::string_view what, const std::string& was,
                              const std::string& is) {
        if (was == is || was.empty() || is.empty()) return;
        found.insert(formatted("the {} differs: {} in OLD, and {} in NEW", what, was, is));
      };
      differ("driver", old_run.driver, new_run.driver);
      differ("toolkit", old_run.toolkit, new_run.toolkit);
      differ("revision of " + match.after->identity.allocator, match.before->revision,
             match.after->revision);
      if (match.before->is_profiled() || match.after->is_profiled()) {
        found.insert("some cases ran with --profile, whose times include a profiler's");
      }
    }
  }
  warnings.insert(warnings.end(), found.begin(), found.end());
  if (!any_match) warnings.emplace_back("no case is in both files, so nothing was compared");
}

}  // namespace

std::string_view standing_name(Standing standing) {
  constexpr std::array names{"ok",          "no longer ok", "now ok", "ok in neither",
                             "only in OLD", "only in NEW"};
  return names.at(static_cast<std::size_t>(standing));
}

const StoredResult& Match::latest() const { return after != nullptr ? *after : *before; }

Standing Match::standing() const {
  if (before == nullptr) return Standing::only_new;
  if (after == nullptr) return Standing::only_old;
  if (before->is_ok()) return after->is_ok() ? Standing::ok : Standing::no_longer_ok;
  return after->is_ok() ? Standing::now_ok : Standing::never_ok;
}

void Tally::add(const Match& match) {
  ++cases[match.standing()];
  for (const Cell& cell : match.cells) ++cells[cell.verdict];
}

std::size_t Tally::of(Verdict verdict) const {
  return cells.contains(verdict) ? cells.at(verdict) : 0;
}

std::size_t Tally::of(Standing standing) const {
  return cases.contains(standing) ? cases.at(standing) : 0;
}

bool Comparison::has_regression() const {
  return std::ranges::any_of(pairings, [](const Pairing& pairing) {
    const Tally& tally = pairing.tally;
    return tally.of(Verdict::slower) + tally.of(Verdict::worse) + tally.of(Standing::no_longer_ok) >
           0;
  });
}

Comparison compare(const StoredResults& before, const StoredResults& after,
                   double threshold_percent) {
  Side old_side{"OLD", before, &Match::before};
  Side new_side{"NEW", after, &Match::after};
  Comparison comparison{threshold_percent, {}, {}};
  comparison.pairings = pair_devices(old_side, new_side, comparison.warnings);
  for (Pairing& pairing : comparison.pairings) {
    Places places;
    new_side.add_to(pairing.matches, places, pairing.new_device);
    old_side.add_to(pairing.matches, places, pairing.old_device);
    for (Match& match : pairing.matches) {
      if (match.standing() == Standing::ok) {
        match.cells = judge(*match.before, *match.after, threshold_percent);
      }
      pairing.tally.add(match);
    }
  }
  old_side.warn(comparison.warnings);
  new_side.warn(comparison.warnings);
  warn_of_conditions(comparison, old_side, new_side, comparison.warnings);
  return comparison;
}

}  // namespace gpumalloc::driver
