#include "apps/gpumalloc-bench/keeping/earlier_results.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

#include "apps/gpumalloc-bench/keeping/growing_file.hpp"
#include "apps/gpumalloc-bench/keeping/record_reader.hpp"
#include "apps/gpumalloc-bench/stored/floors.hpp"
#include "apps/gpumalloc-bench/stored/reader.hpp"
#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

StoredResults read_or_mend(const std::string& path) {
  try {
    return read_results(path);
  } catch (const UsageError&) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    const std::optional<std::string> mended = mend_results(std::move(text).str());
    if (!mended) throw;
    StoredResults stored = parse_results(*mended, path);
    notify(formatted("'{}' was cut short; its {} whole results are kept", path,
                     stored.results.size()));
    return stored;
  }
}

std::string build_text(const std::string& version, const std::string& commit,
                       const std::string& hash) {
  return formatted("{}{}{}, binary {}", version, commit.empty() ? "" : " at ", commit,
                   hash.empty() ? "unknown" : hash);
}

void require_alike(const StoredRun& earlier, const Run& present, const std::string& path) {
  const auto refuse = [&](std::string_view what, const std::string& was, const std::string& is) {
    throw UsageError("--resume", formatted("'{}' is from another {}: {}, and this is {}; give "
                                           "another --json, or leave out --resume",
                                           path, what, was, is));
  };
  if (earlier.binary_hash.empty() || earlier.binary_hash != present.binary_hash ||
      earlier.version != present.version || earlier.commit != present.commit) {
    refuse("build", build_text(earlier.version, earlier.commit, earlier.binary_hash),
           build_text(present.version, present.commit, present.binary_hash));
  }
  if (earlier.device != kind_of(present.device)) {
    refuse("kind of device", kind_text(earlier.device), kind_text(kind_of(present.device)));
  }
}

}  // namespace

EarlierResults read_earlier_results(const bench::Registry& registry, const std::string& path,
                                    const Run& present) {
  if (!std::filesystem::exists(path) || std::filesystem::is_empty(path)) return {};
  const StoredResults stored = read_or_mend(path);
  if (!stored.other_members.empty()) {
    throw UsageError(path, formatted("is not as this build wrote it: /{} would be lost",
                                     stored.other_members.begin()->first));
  }
  if (stored.results.empty()) return {};
  for (const StoredRun& run : stored.runs) require_alike(run, present, path);

  try {
    return {read_records(registry, stored), find_floors(stored)};
  } catch (const std::runtime_error& error) {
    throw UsageError(path, error.what());
  }
}

}  // namespace gpumalloc::driver
