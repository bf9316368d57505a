#include "apps/gpumalloc-bench/output/outputs.hpp"

#include <filesystem>
#include <system_error>
#include "apps/gpumalloc-bench/output/csv.hpp"
#include "apps/gpumalloc-bench/output/result_tables.hpp"
#include "apps/gpumalloc-bench/results/json.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

Outputs::Outputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs,
                 bool lock) {
  for (const auto& [format, flag, path] : requests) {
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(input, path == "-" ? "/dev/stdout" : path, missing)) {
        throw UsageError(flag, fmt::format("'{}' is an input; write to another file", input));
      }
    }
    const Destination destination(flag, path);
    for (const auto& earlier : outputs_) {
      if (!earlier.second.is_same_as(destination)) continue;
      const std::string place =
          destination.is_standard_output() ? "standard output" : fmt::format("'{}'", path);
      throw UsageError(flag, fmt::format("{} is taken by {}", place, earlier.second.flag()));
    }
    // Standard output goes last, since a pager may hold it up.
    outputs_.emplace(destination.is_standard_output() ? outputs_.end() : outputs_.begin(), format,
                     destination);
  }
  for (const auto& [format, destination] : outputs_) {
    if (lock && destination.is_file()) locks_.emplace_back(destination);
  }
}

Destination* Outputs::json_file() {
  for (auto& [format, destination] : outputs_) {
    if (format == Format::json && destination.is_file()) return &destination;
  }
  return nullptr;
}

bool Outputs::takes_standard_output() const {
  return !outputs_.empty() && outputs_.back().second.is_standard_output();
}

bool Outputs::write(const std::function<std::string(Format)>& render) const {
  bool all_written = true;
  for (const auto& [format, destination] : outputs_) {
    try {
      destination.write(render(format));
    } catch (const WriteError& error) {
      notify(error.what());
      all_written = false;
    }
  }
  return all_written;
}

std::string render_results(const ResultFile& file, Format format) {
  if (format == Format::csv) return results_csv(file);
  if (format == Format::sizes) return sizes_csv(file);
  if (format == Format::markdown) return draw_markdown(result_tables(file));
  return std::move(file_body(file).append(file_end));
}

bool write_results(const ResultFile& file, const Outputs& outputs) {
  bool all_written = outputs.write([&](Format format) { return render_results(file, format); });
  try {
    if (!outputs.takes_standard_output()) print(draw_text(result_tables(file)));
  } catch (const std::system_error& error) {
    notify(error.what());
    all_written = false;
  }
  if (all_written) return true;
  const std::string json = render_results(file, Format::json);
  try {
    notify("the results are kept in " + write_rescue_file(json));
  } catch (const std::system_error& error) {
    notify(fmt::format("the temporary directory failed too ({}), so the results follow here",
                       error.code().message()));
    print_to_error(json);
  }
  return false;
}

}  // namespace gpumalloc::driver
