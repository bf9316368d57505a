#pragma once

#include "bench/findings.hpp"
#include "bench/population.hpp"
#include "simt/device.hpp"
#include "workloads/output/contents.hpp"

namespace gpumalloc::workloads::output {

/// The application, in which each member fills its own block, whoever placed it.
class Writer {
 public:
  Writer(simt::Device& device, const bench::Population& population, simt::Shape shape,
         void* const* pointers);

  /// Writes other bytes each time.
  simt::Timing write();
  /// Throws CheckFailed unless every block holds what was last written.
  void check();

 private:
  simt::Device& device_;
  simt::Shape shape_;
  simt::Buffer<bench::Findings> findings_;
  Contents contents_;
};

}  // namespace gpumalloc::workloads::output
