#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "simt/device.hpp"

// What the results and the catalogue share.
namespace gpumalloc::driver {

using Json = nlohmann::ordered_json;

/// Arguments and messages need not be UTF-8, and must not cost the results.
inline std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

template <class T>
void set_if_known(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

inline void set_if_known(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

inline Json device_json(const simt::DeviceInfo& device) {
  Json out;
  out["name"] = device.name;
  out["index"] = device.index;
  out["sms"] = device.sms;
  out["memory_bytes"] = device.memory_bytes;
  set_if_known(out, "driver", device.driver);
  set_if_known(out, "toolkit", device.toolkit);
  return out;
}

}  // namespace gpumalloc::driver
