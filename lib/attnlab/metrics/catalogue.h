#pragma once

#include <attnlab/metrics/metric.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Metrics by the names that flags, configs and JSON use.
namespace attnlab::metrics {

/// Those that score a file: "bleu", "chrf", "chrf++", "exact", "wer", "cer", "ter" and "aer".
const std::vector<std::string>& metric_names();

/// Those that need the model: "loss", "bits_per_byte" and "accuracy".
const std::vector<std::string>& forced_metric_names();

/// Throws InputError, listing the choices, for an unknown name.
std::unique_ptr<Metric> make_metric(std::string_view name, const ScoringOptions& options = {});

/// Whether its output and references are lines of word links, and not sentences.
inline bool scores_links(std::string_view name) { return name == "aer"; }

bool is_forced(std::string_view name);

inline bool needs_search(std::string_view name) { return !scores_links(name) && !is_forced(name); }

/// With the metric's decimals.
std::string format_score(double score, std::string_view metric);

/// The options that give the score which has `signature`, for the same references.
ScoringOptions options_in_signature(std::string_view signature);

}  // namespace attnlab::metrics
