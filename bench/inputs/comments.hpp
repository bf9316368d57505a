#pragma once

#include <string_view>

namespace gpumalloc::bench {

/// A spreadsheet's `#N/A` or `#DIV/0!` is no comment: passing over it would lose a row unnoticed.
inline bool is_hash_comment(std::string_view text) {
  if (!text.starts_with('#')) return false;
  const std::string_view word =
      text.substr(0, text.find_first_not_of("#ABCDEFGHIJKLMNOPQRSTUVWXYZ/0"));
  const std::string_view rest = text.substr(word.size());
  return word != "#N/A" && (word.size() < 4 || !(rest.starts_with('!') || rest.starts_with('?')));
}

}  // namespace gpumalloc::bench
