#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// Reads a large JSON object a piece at a time, and keeps each piece's own text. One tree of a
// whole sweep would take many times the memory, and writing it out again would respell numbers.
namespace gpumalloc::driver {

/// The message is the cause, without the file's name.
struct BadDocument : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct TextSpan {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct JsonValue {
  enum class Kind : std::uint8_t { null, boolean, number, text, list, object };

  Kind kind = Kind::null;
  std::string name;  ///< Of a member of an object.
  std::string text;
  double number = 0;  ///< 1 for true.
  TextSpan span;      ///< Of a member, in its piece's text.
  /// A list's numbers, which are most of a results file, are apart from its other children.
  std::vector<double> numbers;
  std::vector<JsonValue> children;

  /// Null if there is no such member, or if it is null.
  [[nodiscard]] const JsonValue* find(std::string_view member) const;
};

struct JsonPiece {
  std::string_view list;  ///< That it is an element of; empty for a member of the document.
  const JsonValue& value;
  std::string_view text;  ///< As in the file, less the white space between tokens.
};

/// Gives the next bytes, which stay valid until the next call, and none at the end.
using ByteSource = std::function<std::string_view()>;

/// Calls `take` for each member of the document. A list named in `lists` comes as its elements, of
/// which only objects have a text, and then as an empty list. Throws BadDocument.
void read_json_pieces(const ByteSource& source, std::span<const std::string_view> lists,
                      const std::function<void(const JsonPiece&)>& take);

/// In quotes, and escaped.
std::string json_string(std::string_view text);
std::string json_number(double number);

}  // namespace gpumalloc::driver
