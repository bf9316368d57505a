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
  for (const OutputRequest& request : requests) {
    const auto& [format, flag, path] = request;
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(input, path == "-" ? "/dev/stdout" : path, missing)) {
        throw UsageError(flag, fmt::format("'{}' is an input; write to another file", input));
      }
    }
    Destination output(request);
    for (const Destination& earlier : outputs_) {
      if (!earlier.is_same_as(output)) continue;
      const std::string place =
          output.is_standard_output() ? "standard output" : fmt::format("'{}'", path);
      throw UsageError(flag, fmt::format("{} is taken by {}", place, earlier.request().flag));
    }
    // Standard output goes last, since a pager may hold it up.
    const auto place = output.is_standard_output() ? outputs_.end() : outputs_.begin();
    outputs_.insert(place, std::move(output));
  }
  for (const Destination& output : outputs_) {
    if (lock && output.is_file()) locks_.emplace_back(output);
  }
}

Destination* Outputs::json_file() {
  for (Destination& output : outputs_) {
    if (output.request().format == Format::json && output.is_file()) return &output;
  }
  return nullptr;
}

bool Outputs::takes_standard_output() const {
  return !outputs_.empty() && outputs_.back().is_standard_output();
}

bool Outputs::write(const std::function<std::string(Format)>& render) const {
  bool all_written = true;
  const auto attempt = [&](const auto& write_one) {
    try {
      write_one();
    } catch (const std::system_error& error) {
      notify(error.what());
      all_written = false;
    }
  };
  for (const Destination& output : outputs_)
    attempt([&] { output.write(render(output.request().format)); });
  if (!takes_standard_output()) attempt([&] { print(render(Format::text)); });
  return all_written;
}

std::string render_results(const ResultFile& file, Format format) {
  if (format == Format::csv) return results_csv(file);
  if (format == Format::sizes) return sizes_csv(file);
  if (format == Format::text) return draw_text(result_tables(file));
  if (format == Format::markdown) return draw_markdown(result_tables(file));
  return std::move(file_body(file).append(file_end));
}

bool write_results(const ResultFile& file, const Outputs& outputs) {
  if (outputs.write([&](Format format) { return render_results(file, format); })) return true;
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
