#pragma once

#include <span>
#include <string>

#include "apps/gpumalloc-bench/plan/values.hpp"

// A comma parts the values of a list, but people also write commas within numbers.
namespace gpumalloc::driver {

/// Throws a UsageError if a comma may be part of a number, as in `4,096` or
/// `1,5M`. One with a space after it never is.
void refuse_ambiguous_commas(const bench::Option& option, const Entry& entry);

/// Makes one list of values that were given apart, so that no two can be taken for one number.
std::string join_values(std::span<const std::string> values);

}  // namespace gpumalloc::driver
