#include "bench/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <string>

#include "bench/measurement.hpp"
#include "simt/bits.hpp"

namespace gpumalloc::bench {
namespace {

/// In the order of the streams.
const std::array<std::string, simt::stream_count> sm_options{"app-sms", "manager-sms",
                                                             "collector-sms"};
constexpr std::size_t application = simt::index_of(simt::Stream::main);

std::optional<std::uint64_t> number(const Params& params, const std::string& name) {
  const auto found = params.find(name);
  if (found == params.end() || !std::holds_alternative<std::uint64_t>(found->second)) return {};
  return std::get<std::uint64_t>(found->second);
}

bool says(const Params& params, const std::string& name, const char* word) {
  const auto found = params.find(name);
  return found != params.end() && found->second == Value(word);
}

/// What a launch can deal out.
simt::SmGroups supply(const Params& params, const simt::DeviceInfo& device) {
  return says(params, "launch", "fused") ? simt::SmGroups{device.sms, 1} : device.sm_groups;
}

/// A role that is to have the rest gets zero if none is left.
simt::SmSplit wanted_sms(const Params& params, const simt::DeviceInfo& device) {
  simt::SmGroups groups = supply(params, device);
  if (groups.count == 0) groups = {device.sms, 1};
  // A small device keeps half of its SMs for the application.
  const unsigned usual = std::max(std::min(8U, device.sms / 4) / groups.size, 1U) * groups.size;
  simt::SmSplit sms{};
  std::size_t rest = application;
  for (std::size_t role = 0; role < sms.size(); ++role) {
    if (says(params, sm_options.at(role), "rest")) {
      rest = role;
    } else {
      sms.at(role) = static_cast<unsigned>(
          number(params, sm_options.at(role)).value_or(role == application ? 0 : usual));
    }
  }
  const unsigned taken = simt::divide_up(std::accumulate(sms.begin(), sms.end(), 0U), groups.size);
  if (sms.at(rest) == 0 && taken < groups.count)
    sms.at(rest) = (groups.count - taken) * groups.size;
  return sms;
}

/// Rounds each of the first `roles` counts, and then takes from the largest until all fit.
simt::SmSplit nearest(simt::SmSplit sms, std::size_t roles, simt::SmGroups groups) {
  for (std::size_t role = 0; role < roles; ++role) {
    sms.at(role) = std::max((sms.at(role) + groups.size / 2) / groups.size, 1U) * groups.size;
  }
  while (std::accumulate(sms.begin(), sms.end(), 0U) > groups.count * groups.size) {
    *std::ranges::max_element(sms) -= groups.size;
  }
  return sms;
}

void require_possible(const simt::SmSplit& sms, std::size_t roles, simt::SmGroups groups) {
  if (groups.count < roles) {
    throw Unsupported(fmt::format("this device's SMs cannot be split {} ways", roles));
  }
  const simt::SmSplit possible = nearest(sms, roles, groups);
  if (possible == sms) return;
  std::string flags;
  for (std::size_t turn = 1; turn <= roles; ++turn) {
    const std::size_t role = turn % roles;
    flags += fmt::format(" --{} {}", sm_options.at(role), possible.at(role));
  }
  throw Unsupported(
      fmt::format("the device has {} SMs to give, in steps of {}; the nearest split is{}",
                  groups.count * groups.size, groups.size, flags));
}

}  // namespace

std::vector<Option> with_placement(std::vector<Option> options, bool fusable) {
  constexpr std::uint64_t most_sms = 4096;
  options.push_back(count_or_word_option(
      "manager-sms", "SMs that serve allocations, or rest; auto is 8 on a large GPU", most_sms,
      {"auto", "rest"}));
  options.push_back(count_or_word_option("collector-sms", "SMs that serve frees, likewise",
                                         most_sms, {"auto", "rest"}));
  options.push_back(count_or_word_option(
      "app-sms", "SMs for the application, in the direct modes too", most_sms, {"rest"}));
  if (std::ranges::count(options, "threads", &Option::name) > 0) {
    options.push_back(count_or_word_option(
        "blocks-per-sm", "Blocks for each application SM, in place of --threads", 1024, {"none"}));
  }
  if (fusable) {
    options.push_back(choice_option(
        "launch", "The service as kernels of its own (split), or within the application's (fused)",
        {"auto", "split", "fused"}, "auto"));
  }
  return options;
}

Params resolve_placement(Params params, Route route, const simt::DeviceInfo& device,
                         bool kernels_run_together) {
  if (!params.contains("app-sms")) return params;
  std::uint64_t app_sms = number(params, "app-sms").value_or(device.sms);
  if (route == Route::direct) {
    for (const std::string_view unused : service_options) params.erase(std::string(unused));
    if (says(params, "app-sms", "rest")) params.erase("app-sms");
  } else {
    if (says(params, "launch", "auto")) {
      params["launch"] = kernels_run_together && device.sm_groups.count > 0 ? "split" : "fused";
    }
    const simt::SmSplit sms = wanted_sms(params, device);
    for (std::size_t role = 0; role < sms.size(); ++role) {
      if (sms.at(role) != 0) params[sm_options.at(role)] = std::uint64_t{sms.at(role)};
    }
    app_sms = sms.at(application);
  }

  if (const auto blocks = number(params, "blocks-per-sm")) {
    // A count beyond these limits is refused later, and must only be valid until then.
    params["threads"] = *blocks * std::clamp<std::uint64_t>(app_sms, 1, device.sms) *
                        param<simt::Extent>(params, "block").count();
  } else {
    params.erase("blocks-per-sm");
  }
  return params;
}

Placement place(const Params& params, Route route, const simt::DeviceInfo& device) {
  const bool direct = route == Route::direct;
  const auto app_sms = static_cast<unsigned>(number(params, "app-sms").value_or(0));
  if (direct && (app_sms == 0 || app_sms == device.sms)) return {.sms = {app_sms}};
  const simt::SmGroups groups = direct ? device.sm_groups : supply(params, device);
  if (groups.count == 0) {
    throw Unsupported(fmt::format("SMs cannot be split without green contexts; {}",
                                  direct ? "leave out --app-sms" : "use --launch fused"));
  }
  const bool fused = !direct && says(params, "launch", "fused");
  const Placement placement{fused ? Launch::fused : Launch::split,
                            direct ? simt::SmSplit{app_sms} : wanted_sms(params, device), !fused};
  require_possible(placement.sms, direct ? 1 : simt::stream_count, groups);
  return placement;
}

}  // namespace gpumalloc::bench
