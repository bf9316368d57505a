#pragma once

#include <string_view>

namespace gpumalloc::driver {

/// Text for people, on standard output. A reader that has left, as `head` does, is no error.
void print(std::string_view text);

/// To standard error as it is. A failure has nowhere to be reported, so it is ignored.
void print_to_error(std::string_view text);

/// One line on standard error, after the program's name.
void notify(std::string_view message);

}  // namespace gpumalloc::driver
