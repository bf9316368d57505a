#include "workloads/output/writer.hpp"

#include <fmt/format.h>

#include <array>

#include "bench/checker.hpp"

namespace gpumalloc::workloads::output {

Writer::Writer(simt::Device& device, const bench::Population& population, simt::Shape shape,
               void* const* pointers)
    : device_(device),
      shape_(shape),
      findings_(device.memory(), 1),
      contents_{population, pointers, 0, findings_.data()} {
  findings_.zero();
  // With nobody taking part, so that loading is no part of the cold round.
  device_.run(write_kernel(), {}, Contents{});
}

simt::Timing Writer::write() {
  ++contents_.serial;
  return device_.time(write_kernel(), shape_, std::array<const void*, 1>{&contents_});
}

void Writer::check() {
  device_.run(compare_kernel(), shape_, contents_);
  const bench::Findings found = device_.memory().read(findings_.data());
  if (found.first_flaw == bench::Flaw::none) return;
  throw bench::CheckFailed(fmt::format("block {} ({} B) does not hold what its thread wrote",
                                       found.owner, found.block.size));
}

}  // namespace gpumalloc::workloads::output
