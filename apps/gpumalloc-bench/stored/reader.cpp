#include "apps/gpumalloc-bench/stored/reader.hpp"

#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "apps/gpumalloc-bench/stored/fields.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

constexpr std::array<std::string_view, 2> lists{"runs", "results"};

class Collector {
 public:
  explicit Collector(Keep keep) : keep_(keep) {}

  void take(const JsonPiece& piece) {
    if (piece.list.empty()) {
      take_member(piece);
    } else if (!first_fault_) {
      // The schema may come last, and a newer one explains any fault.
      try {
        take_element(piece);
      } catch (const BadDocument& fault) {
        first_fault_ = fault.what();
      }
    }
  }

  StoredResults finish() {
    if (!has_schema_ || lists_seen_ != lists.size()) {
      throw BadDocument("is not a results file, which has the keys schema, runs and results");
    }
    if (first_fault_) throw BadDocument(*first_fault_);
    for (std::size_t index = 0; index < stored_.results.size(); ++index) {
      if (const std::size_t run = stored_.results[index].run; run >= stored_.runs.size()) {
        throw BadDocument(formatted("results[{}] names run {}, which the file lacks", index, run));
      }
    }
    return std::move(stored_);
  }

 private:
  void take_member(const JsonPiece& piece) {
    const JsonValue& member = piece.value;
    if (member.name == "runs" || member.name == "results") {
      ++lists_seen_;
      if (member.kind != JsonValue::Kind::list) first_fault_ = member.name + " is not a list";
    } else if (member.name != "schema") {
      stored_.other_members.emplace(member.name, piece.text);
    } else if (member.kind == JsonValue::Kind::number && member.number > stored_schema) {
      throw BadDocument(formatted("has schema {}, which is newer than this build; it reads {}",
                                  member.number, stored_schema));
    } else if (member.kind != JsonValue::Kind::number || member.number != stored_schema) {
      throw BadDocument(formatted("schema is not the number {}", stored_schema));
    } else {
      has_schema_ = true;
    }
  }

  void take_element(const JsonPiece& piece) {
    if (piece.value.kind != JsonValue::Kind::object) {
      const std::size_t index = piece.list == "runs" ? stored_.runs.size() : stored_.results.size();
      throw BadDocument(formatted("{}[{}] is not an object", piece.list, index));
    }
    if (piece.list == "runs") {
      stored_.runs.push_back(stored_run(piece, stored_.runs.size()));
      return;
    }
    stored_.results.push_back(stored_result(piece, stored_.results.size()));
    if (keep_ == Keep::whole) stored_.results.back().json = piece.text;
  }

  Keep keep_;
  StoredResults stored_;
  bool has_schema_ = false;
  std::size_t lists_seen_ = 0;
  std::optional<std::string> first_fault_;
};

StoredResults collect(const ByteSource& source, std::string_view name, Keep keep) {
  Collector collector(keep);
  try {
    read_json_pieces(source, lists, [&](const JsonPiece& piece) { collector.take(piece); });
    return collector.finish();
  } catch (const BadDocument& fault) {
    throw UsageError(name, fault.what());
  }
}

std::string_view next_bytes(gzFile file, std::vector<char>& buffer) {
  const int got = gzread(file, buffer.data(), static_cast<unsigned>(buffer.size()));
  if (got > 0) return {buffer.data(), static_cast<std::size_t>(got)};
  int error = Z_OK;
  gzerror(file, &error);
  if (error == Z_OK) return {};
  throw BadDocument(error == Z_ERRNO ? std::strerror(errno)
                                     : "its gzip data is damaged or cut short");
}

}  // namespace

StoredResults read_results(const std::string& path, Keep keep) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose_r);
  if (file == nullptr) throw UsageError(path, std::strerror(errno));
  std::vector<char> buffer(std::size_t{1} << 17);
  return collect([&] { return next_bytes(file.get(), buffer); }, path, keep);
}

StoredResults parse_results(std::string_view document, std::string_view name) {
  return collect([&] { return std::exchange(document, {}); }, name, Keep::whole);
}

}  // namespace gpumalloc::driver
