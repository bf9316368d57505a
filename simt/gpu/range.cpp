#include "simt/range.hpp"

#include <nvtx3/nvtx3.hpp>

namespace gpumalloc::simt {
namespace {

struct Domain {
  static constexpr const char* name = "gpumalloc";
};

}  // namespace

void ProfilerRange::push(const std::string& name) {
  const nvtx3::event_attributes attributes(name);
  nvtxDomainRangePushEx(nvtx3::domain::get<Domain>(), attributes.get());
}

void ProfilerRange::pop() { nvtxDomainRangePop(nvtx3::domain::get<Domain>()); }

}  // namespace gpumalloc::simt
