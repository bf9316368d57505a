#include "apps/gpumalloc-bench/report/outputs.hpp"

#include <filesystem>
#include <system_error>

#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

void protect_inputs(const OutputRequest& request, std::span<const std::string> inputs) {
  const std::string path = request.path == "-" ? "/dev/stdout" : request.path;
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, path, missing)) {
      throw UsageError(request.flag, formatted("'{}' is an input; write to another file", input));
    }
  }
}

}  // namespace

std::string Outputs::Output::failure(const std::system_error& cause) const {
  return formatted("{}: cannot write '{}': {}", request.flag, request.path, cause.code().message());
}

Outputs::Outputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs,
                 Claim claim) {
  for (const OutputRequest& request : requests) {
    protect_inputs(request, inputs);
    const Destination destination(request.flag, request.path);
    for (const Output& earlier : outputs_) {
      if (!earlier.destination.is_same_as(destination)) continue;
      const std::string place =
          destination.is_standard_output() ? "standard output" : formatted("'{}'", request.path);
      throw UsageError(request.flag, formatted("{} is taken by {}", place, earlier.request.flag));
    }
    // Standard output goes last, since a pager may hold it up.
    outputs_.insert(destination.is_standard_output() ? outputs_.end() : outputs_.begin(),
                    {request, destination});
  }
  if (claim == Claim::none) return;
  for (const Output& output : outputs_) {
    if (output.destination.is_file()) {
      locks_.emplace_back(output.request.flag, output.destination.path());
    }
  }
}

Outputs::Output* Outputs::json_file() {
  for (Output& output : outputs_) {
    if (output.request.format == Format::json && output.destination.is_file()) return &output;
  }
  return nullptr;
}

bool Outputs::takes_standard_output() const {
  return !outputs_.empty() && outputs_.back().destination.is_standard_output();
}

bool Outputs::write(const std::function<std::string(Format)>& render) const {
  bool all_written = true;
  for (const Output& output : outputs_) {
    try {
      output.destination.write(render(output.request.format));
    } catch (const std::system_error& error) {
      notify(output.failure(error));
      all_written = false;
    }
  }
  return all_written;
}

}  // namespace gpumalloc::driver
