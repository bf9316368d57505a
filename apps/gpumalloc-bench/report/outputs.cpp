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
  if (const Output* json = json_file(); json != nullptr && claim == Claim::lock) {
    lock_.emplace(json->request.flag, json->destination.path());
  }
  for (const Output& output : outputs_) {
    if (may_be_taken(output)) refuse_if_locked(output.request.flag, output.destination.path());
  }
}

bool Outputs::may_be_taken(const Output& output) const {
  return output.destination.is_file() && (!lock_ || &output != json_file());
}

const Outputs::Output* Outputs::json_file() const {
  for (const Output& output : outputs_) {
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
    const auto fail = [&](const std::string& cause) {
      notify(
          formatted("{}: cannot write '{}': {}", output.request.flag, output.request.path, cause));
      all_written = false;
    };
    try {
      const std::string document = render(output.request.format);
      if (may_be_taken(output) && is_locked(output.destination.path())) {
        fail("a sweep has begun to write it");
      } else {
        output.destination.write(document);
      }
    } catch (const std::system_error& error) {
      fail(error.code().message());
    }
  }
  return all_written;
}

}  // namespace gpumalloc::driver
