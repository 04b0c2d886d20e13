#pragma once

#include <attnlab/metrics/metric.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Metrics by the names that flags, configs and JSON use.
namespace attnlab::metrics {

/// "bleu", "chrf", "chrf++", "exact", "wer", "cer", "ter" and "aer".
const std::vector<std::string>& metric_names();

/// Throws InputError, listing the choices, for an unknown name.
std::unique_ptr<Metric> make_metric(std::string_view name, const ScoringOptions& options = {});

/// Whether its output and references are lines of word links, and not sentences.
inline bool scores_links(std::string_view name) { return name == "aer"; }

/// The options that give the score which has `signature`, for the same references.
ScoringOptions options_in_signature(std::string_view signature);

}  // namespace attnlab::metrics
