#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace gpumalloc::driver {

/// `names` must not be empty.
std::string_view nearest_name(std::string_view typed, std::span<const std::string_view> names);

/// The index of the name that was meant: case is ignored, `_` is `-`, and aliases are understood.
std::optional<std::size_t> index_of_name(std::string_view typed,
                                         std::span<const std::string_view> names);

/// Whether a list with commas has this word, in any case.
bool lists_word(std::string_view list, std::string_view word);

/// Like `index_of_name`, or throws a UsageError about `option` that offers the nearest name.
std::size_t find_name(std::string_view option, std::string_view typed,
                      std::span<const std::string_view> names);

/// The same for a list with commas, in order and without repeats. `all` stands for every name but
/// `not_in_all`.
std::vector<std::size_t> find_names(std::string_view option, std::string_view list,
                                    std::span<const std::string_view> names,
                                    std::span<const std::string_view> not_in_all = {});

}  // namespace gpumalloc::driver
