#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace fftlift {

// Its fields keep their order. A number that is not finite is written as null.
using Json = nlohmann::ordered_json;

inline Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

// Bytes that are not UTF-8 become U+FFFD.
inline std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace fftlift
