#include "bench/inputs/graphs/columns.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "bench/inputs/whole_number.hpp"

namespace gpumalloc::bench {
namespace {

enum class Role : std::uint8_t { text, blank, delimiter };

constexpr std::array<Role, 256> roles = [] {
  std::array<Role, 256> table{};
  // DOS ends a file with Ctrl-Z.
  for (const unsigned char c : {' ', '\t', '\v', '\f', '\x1a'}) table[c] = Role::blank;
  for (const unsigned char c : {',', ';', '|'}) table[c] = Role::delimiter;
  return table;
}();

Role role_of(char c) { return roles[static_cast<unsigned char>(c)]; }

const char* skip(Role role, const char* next, const char* end) {
  while (next != end && role_of(*next) == role) ++next;
  return next;
}

bool is_three_digits(std::string_view text) {
  return text.size() == 3 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// `1.000` is a thousand in half of the world.
bool has_point_of_thousands(std::string_view text) {
  return text.size() >= 5 && text.size() <= 7 && text[text.size() - 4] == '.' &&
         text.front() != '0' && is_three_digits(text.substr(text.size() - 3));
}

}  // namespace

Columns::Columns(std::string_view line) {
  const char* const end = line.end();
  const char* next = skip(Role::blank, line.begin(), end);
  for (std::size_t index = 0; index < most && next != end; ++index) {
    const char* const quote = *next == '"' ? std::find(next + 1, end, '"') : end;
    if (quote != end) {
      texts_[index] = {next + 1, quote};
      next = quote + 1;
    } else {
      const char* const start = std::exchange(next, skip(Role::text, next, end));
      texts_[index] = {start, next};
    }
    if (!texts_[index].empty()) size_ = index + 1;

    next = skip(Role::blank, next, end);
    if (next != end && role_of(*next) == Role::delimiter) {
      comma_follows_[index] = *next == ',';
      next = skip(Role::blank, next + 1, end);
    }
  }
}

std::string Columns::word(std::size_t index) const {
  std::string lowered(texts_[index]);
  for (char& c : lowered) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lowered;
}

/// Whether this column and the next look like `1,234`, in a line that parts others differently.
bool Columns::splits_thousands(std::size_t index) const {
  if (!comma_follows_[index] || texts_[index].size() > 3 || size_ < 3 || index + 1 == most)
    return false;
  const bool is_joined = texts_[index].end() + 1 == texts_[index + 1].begin();
  return is_joined && is_three_digits(texts_[index + 1]) && !comma_follows_[index == 0 ? 1 : 0];
}

std::uint64_t Columns::number(std::size_t index, std::string_view what,
                              const TextFile& file) const {
  const std::string_view text = texts_[index];
  if (text.empty()) {
    file.refuse(std::string(file.line_was_ended() ? "the " : "the file is truncated: the ")
                    .append(what)
                    .append(" is missing"));
  }
  if (has_point_of_thousands(text) || splits_thousands(index)) {
    const std::string_view whole(text.begin(), texts_[index + (text.size() > 3 ? 0 : 1)].end());
    file.refuse(excerpt(whole) + " is ambiguous; write numbers without a thousands separator");
  }
  const std::optional<std::uint64_t> value = whole_number(text);
  if (!value) {
    file.refuse(std::string("the ").append(what) + ' ' + excerpt(text) +
                (text.front() == '-' ? " is negative" : " is not a whole number"));
  }
  return *value;
}

}  // namespace gpumalloc::bench
