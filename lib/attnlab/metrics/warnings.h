#pragma once

#include <attnlab/metrics/metric.h>

#include <span>
#include <string>
#include <vector>

// Reasons why scores may not mean what the user thinks, one sentence each.
namespace attnlab::metrics {

/// Those that can be told before there is any output.
std::vector<std::string> reference_warnings(std::span<const std::vector<std::string>> references,
                                            const ScoringOptions& options);

/// The rest.
std::vector<std::string> output_warnings(std::span<const std::string> hypotheses,
                                         std::span<const std::vector<std::string>> references,
                                         const ScoringOptions& options);

/// Both.
std::vector<std::string> scoring_warnings(std::span<const std::string> hypotheses,
                                          std::span<const std::vector<std::string>> references,
                                          const ScoringOptions& options);

}  // namespace attnlab::metrics
