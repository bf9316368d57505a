#include "apps/gpumalloc-bench/report/number_text.hpp"

#include <cmath>

#include "apps/gpumalloc-bench/support/text.hpp"

namespace gpumalloc::driver {
namespace {

bool is_share(std::string_view name) {
  return name.ends_with("utilization") || name.ends_with("_rate");
}

bool is_bytes(std::string_view name) {
  return name.ends_with("_bytes") || name.starts_with("bytes_") || name == "address_span" ||
         name == "largest_block";
}

std::string rounded_bytes(double bytes) {
  std::string_view unit;
  for (const std::string_view larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (bytes < 1024) break;
    bytes /= 1024;
    unit = larger;
  }
  return unit.empty() ? formatted("{:.0f}B", bytes) : formatted("{}{}", number_text(bytes), unit);
}

}  // namespace

std::string number_text(std::optional<double> value) {
  if (!value) return std::string(not_measured);
  int decimals = 0;
  for (const double limit : {100, 10, 1}) decimals += *value < limit ? 1 : 0;
  return formatted("{:.{}f}", *value, decimals);
}

std::string metric_text(std::string_view name, double value) {
  if (is_share(name)) return formatted("{:.1f}%", value * 100);
  if (is_bytes(name)) return rounded_bytes(value);
  const bool is_whole = !name.ends_with("_us") && std::trunc(value) == value;
  return is_whole ? formatted("{:.0f}", value) : number_text(value);
}

}  // namespace gpumalloc::driver
