#pragma once

#include <attnlab/run/run.h>

#include <cstdint>
#include <optional>
#include <span>

namespace attnlab {

struct RunEstimate {
  int64_t parameters = 0;
  int64_t updates = 0;  ///< All that are set; or as many as are usual, if it is open-ended.
  double seconds = 0;   ///< Of those updates.
  bool is_open_ended = false;
};

/// What to say of such an estimate.
inline constexpr const char* open_end_note =
    "No length is set, so training goes on until dev stops improving. The estimate is of the "
    "usual length for this much data, and can be off by a factor of two.";

/// A dry run of a config that has its choices: it builds the model and times a few real updates. It
/// throws what `execute_run` would throw at its start, and writes only to the corpus cache.
/// `ancestors` are as for `vocabularies_of`. A corpus past `most_pairs` is judged by a sample.
RunEstimate estimate_run(const RunConfig& config, const RunInputs& inputs,
                         const RunOptions& options, std::span<const RunConfig> ancestors = {},
                         std::optional<int64_t> most_pairs = {});

}  // namespace attnlab
