#include "apps/gpumalloc-bench/supervision/protocol.hpp"

#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <class... Types>
struct adl_serializer<std::variant<Types...>> {
  static void to_json(json& out, const std::variant<Types...>& value) {
    out["index"] = value.index();
    std::visit([&](const auto& alternative) { out["value"] = alternative; }, value);
  }
  static void from_json(const json& in, std::variant<Types...>& value) {
    const auto wanted = in.at("index").get<std::size_t>();
    if (wanted >= sizeof...(Types)) throw std::out_of_range("unknown kind of message");
    std::size_t index = 0;
    ((index++ == wanted ? void(value = in.at("value").get<Types>()) : void()), ...);
  }
};

}  // namespace nlohmann

namespace gpumalloc::simt {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Extent, x, y, z)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SmGroups, count, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, executor, index, name, sms, memory_bytes, driver,
                                   toolkit, sm_groups)
}  // namespace gpumalloc::simt

namespace gpumalloc::bench {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeRange, smallest, largest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeHistogram::Bin, size, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SizeHistogram, bins, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GraphSource, rmat_scale, digest, vertices, path)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sampling, samples, max_noise, max_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunOptions, timeout_seconds, profile)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Phase, name, cold_us, samples_us, registers, requests_served,
                                   threads_served)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, requests, failed, fallback, bytes_asked, phases,
                                   metrics, series, failed_check, leaked, caveat)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, outcome, message)
}  // namespace gpumalloc::bench

namespace gpumalloc::driver {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OpenDevice, executor, index)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunCase, backend, workload, mode, params, sampling, conduct)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunCheck, backend, check, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceOpened, info)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceMissing, reason, gpus_found)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Metric, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, kind, message)

namespace {

// MessagePack rather than text: it carries NaN, and messages that are not UTF-8.
std::string pack(const nlohmann::json& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(message, bytes);
  return bytes;
}

}  // namespace

std::string encode(const Request& request) { return pack(request); }

std::string encode(const Reply& reply) { return pack(reply); }

Request decode_request(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<Request>();
}

Reply decode_reply(std::string_view bytes) {
  return nlohmann::json::from_msgpack(bytes).get<Reply>();
}

}  // namespace gpumalloc::driver
