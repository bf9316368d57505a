#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "bench/inputs/comments.hpp"
#include "bench/inputs/text_file.hpp"

namespace gpumalloc::bench {

/// The first columns of a line in a graph file. Blanks part them, or one comma, semicolon or bar,
/// and each may be in quotes.
class Columns {
 public:
  /// As many as a Matrix Market banner has.
  static constexpr std::size_t most = 5;

  explicit Columns(std::string_view line);

  /// Up to the last that is not empty, so zero for a blank line.
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view operator[](std::size_t index) const { return texts_[index]; }
  /// In lower case.
  [[nodiscard]] std::string word(std::size_t index) const;

  [[nodiscard]] bool is_comment() const {
    return is_hash_comment(texts_[0]) || texts_[0].starts_with('%') || texts_[0].starts_with("//");
  }
  [[nodiscard]] bool is_data() const { return size_ > 0 && !is_comment(); }

  /// Refuses the file's current line unless the column is a whole number. `what` names it.
  [[nodiscard]] std::uint64_t number(std::size_t index, std::string_view what,
                                     const TextFile& file) const;

 private:
  [[nodiscard]] bool splits_thousands(std::size_t index) const;

  std::array<std::string_view, most> texts_{};
  std::array<bool, most> comma_follows_{};
  std::size_t size_ = 0;
};

}  // namespace gpumalloc::bench
