#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace attnlab {

/// `value` as JSON; on one line without an `indent`. A byte that is not UTF-8, as a file's name may
/// have, becomes U+FFFD.
template <typename Json>
std::string json_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace attnlab
