#pragma once

#include <attnlab/metrics/metric.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

// Remarks, of one sentence each, on scores that are what the settings ask for.
namespace attnlab::metrics {

/// Where a value that was set is not the one that `suit_references` would choose.
std::vector<std::string> reference_warnings(References references, const ScoringOptions& options);

/// Where only one side has capitals.
std::optional<std::string> case_mismatch(std::span<const std::string> hypotheses,
                                         References references, const ScoringOptions& options);

/// Where only one side is tokenised or segmented, and a metric counts words.
std::optional<std::string> word_mismatch(std::span<const std::string> hypotheses,
                                         References references, const ScoringOptions& options);

}  // namespace attnlab::metrics
