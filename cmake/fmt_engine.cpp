// fmt's compiled part. Distributions ship it only as a shared library, which a compute node may
// lack, and as headers alone it would add seconds to every unit that formats.
#include <fmt/format-inl.h>

// The templates that fmt's headers only declare.
FMT_BEGIN_NAMESPACE
using namespace detail;  // Where locale_ref was before release 12.
template std::locale locale_ref::get<std::locale>() const;

namespace detail {
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);
#if FMT_VERSION >= 100000 && FMT_VERSION < 110100
template void vformat_to(buffer<char>&, string_view, format_args, locale_ref);
#endif
}  // namespace detail
FMT_END_NAMESPACE
