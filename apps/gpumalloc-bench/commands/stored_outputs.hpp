#pragma once

#include <optional>
#include <span>
#include <string>

#include "apps/gpumalloc-bench/keeping/output_lock.hpp"
#include "apps/gpumalloc-bench/report/outputs.hpp"

namespace gpumalloc::driver {

/// Where `merge` and `compare` write.
class StoredOutputs : public Outputs {
 public:
  /// Also throws UsageError for a file that is in use.
  StoredOutputs(std::span<const OutputRequest> requests, std::span<const std::string> inputs)
      : Outputs(requests, inputs) {
    if (const Output* json = json_file())
      lock_.emplace(json->request.flag, json->destination.path());
  }

 private:
  /// A sweep that is writing the JSON would go on in a file that has lost its name.
  std::optional<OutputLock> lock_;
};

}  // namespace gpumalloc::driver
