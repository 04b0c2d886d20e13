#pragma once

#include <cstdint>

namespace attnlab::testing::pretend {

inline constexpr const char* device_text = "pretend:0";

struct Tally {
  int64_t kernels = 0;  ///< Calls that compute or copy on the device. Views and allocations do not.
  int64_t queued_uploads = 0;
  int64_t blocking_uploads = 0;
  int64_t reads = 0;  ///< Each waits for the device.
};

/// What the device has done since the last call.
Tally take_tally();

}  // namespace attnlab::testing::pretend
