#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string>

#include "bench/number_reader.hpp"
#include "bench/options.hpp"
#include "preload/interface.hpp"

// Reads the environment, for both the library and the driver. An empty variable counts as unset.
namespace gpumalloc::preload {

struct BadVariable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::string text_variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

/// Throws BadVariable, which says that the value is not what is `wanted`.
inline std::optional<std::uint64_t> number_variable(const char* name, bench::NumberUnit unit,
                                                    std::uint64_t least, std::uint64_t most,
                                                    const char* wanted) {
  const std::string typed = text_variable(name);
  if (typed.empty()) return std::nullopt;
  const std::string refusal = std::string(name) + ": '" + typed + "' is not " + wanted;
  try {
    const std::uint64_t number = bench::NumberReader(bench::trim(typed), unit).value();
    if (number < least || number > most) throw BadVariable(refusal);
    return number;
  } catch (const bench::BadNumber&) {
    throw BadVariable(refusal);
  }
}

inline std::optional<std::uint64_t> heap_variable() {
  const bench::Option heap = bench::heap_option();
  return number_variable(variable::heap, bench::NumberUnit::bytes, heap.least, heap.most,
                         "a size from 1MiB to 1TiB, such as 512MiB");
}

inline std::optional<unsigned> registers_variable() {
  return number_variable(variable::registers, bench::NumberUnit::count, 32, 255,
                         "a whole number from 32 to 255");
}

}  // namespace gpumalloc::preload
