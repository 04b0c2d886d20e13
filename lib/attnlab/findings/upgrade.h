#pragma once

#include <nlohmann/json_fwd.hpp>

namespace attnlab::findings {

/// Of the state.json that this build writes.
inline constexpr int state_format = 3;

/// Brings a state.json of any earlier format to `state_format`. Nothing else knows those formats.
void upgrade_state(nlohmann::json& state);

}  // namespace attnlab::findings
