#pragma once

#include <string>
#include <string_view>

// A gzip file is a row of members, each with its own checksum, which readers join.
namespace gpumalloc::driver {

std::string gzip_member(std::string_view text);

bool is_gzip(std::string_view bytes);

/// The text of the members before the first that is damaged or cut short.
std::string whole_gzip_members(std::string_view bytes);

}  // namespace gpumalloc::driver
