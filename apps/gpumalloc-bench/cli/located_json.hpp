#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace gpumalloc::driver {

/// A JSON value that knows where it was written, with all its members, repeated or not.
struct LocatedJson {
  enum class Kind : std::uint8_t { null, boolean, number, text, list, object };

  Kind kind = Kind::null;
  std::string key;   ///< Of a member of an object.
  std::string text;  ///< Of a number too.
  /// From 1. A member starts at its key, and a column counts characters.
  std::size_t line = 0;
  std::size_t column = 0;
  std::vector<LocatedJson> children;
};

/// Reads a small file that a person wrote, comments allowed. Throws a UsageError that starts with
/// `path:line:column`, or with the path alone if the file cannot be read.
LocatedJson read_located_json(const std::string& path);

}  // namespace gpumalloc::driver
