#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include "apps/gpumalloc-bench/results/result.hpp"

// Between the model and JSON.
namespace gpumalloc::driver {

inline constexpr int results_format = 2;

/// A value is not what its key asks for.
struct BadValue : std::exception {
  explicit BadValue(std::string why, std::string where = "")
      : place(std::move(where)), cause(std::move(why)) {}

  std::string place;  ///< Within the value that was being read: `.phases.alloc.median_us`.
  std::string cause;
};

// These take what they know out of `json`, and throw BadValue.
void read_json(Json& json, std::vector<Metric>& metrics);
void read_json(Json& json, Run& run);
void read_json(Json& json, Result& result);

/// A message of the parser's, less its own code and position, and the text that it had read.
std::string parser_cause(std::string_view message);

/// Arguments and messages need not be UTF-8, and must not cost the results.
std::string json_text(const Json& json, int indent = -1);
Json json_of(const Device& device);
// On one line.
std::string json_text(const Run& run);
std::string json_text(const Result& result);

// A file is its body and its end. It grows by a result's line between them.
std::string file_body(const ResultFile& file);
std::string file_line(const Result& result);
inline constexpr std::string_view file_end = "\n  ]\n}\n";

}  // namespace gpumalloc::driver
