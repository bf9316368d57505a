#include "apps/gpumalloc-bench/commands/stored_outputs.hpp"

#include <filesystem>
#include <system_error>

#include "apps/gpumalloc-bench/support/console.hpp"
#include "apps/gpumalloc-bench/support/errors.hpp"
#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {

StoredOutputs::StoredOutputs(std::span<const OutputRequest> requests,
                             std::span<const std::string> inputs) {
  for (const OutputRequest& request : requests) {
    const std::string path = request.path == "-" ? "/dev/stdout" : request.path;
    for (const std::string& input : inputs) {
      std::error_code missing;
      if (std::filesystem::equivalent(input, path, missing)) {
        throw UsageError(request.flag, formatted("'{}' is an input; write to another file", input));
      }
    }
    const Destination destination(request.flag, request.path);
    for (const auto& [earlier, place] : outputs_) {
      if (place.is_same_as(destination)) {
        throw UsageError(request.flag,
                         formatted("'{}' is taken by {}", request.path, earlier.flag));
      }
    }
    if (request.format == Format::json && destination.is_file())
      lock_.emplace(request.flag, destination.path());
    // Standard output goes last, since a pager may hold it up.
    outputs_.emplace(destination.is_standard_output() ? outputs_.end() : outputs_.begin(), request,
                     destination);
  }
}

bool StoredOutputs::takes_standard_output() const {
  return !outputs_.empty() && outputs_.back().second.is_standard_output();
}

bool StoredOutputs::write(const std::function<std::string(Format)>& render) const {
  bool all_written = true;
  for (const auto& [request, destination] : outputs_) {
    try {
      destination.write(render(request.format));
    } catch (const std::system_error& error) {
      notify(formatted("{}: cannot write '{}': {}", request.flag, request.path,
                       error.code().message()));
      all_written = false;
    }
  }
  return all_written;
}

}  // namespace gpumalloc::driver
