#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/experiment/result.h>
#include <attnlab/metrics/metric.h>

#include <span>
#include <string>

namespace attnlab {

/// Logs where a value that was set does not suit a set's references, once in a process.
void doubt_references(const corpus::ParallelText& text, const metrics::ScoringOptions& options);

/// Enters a metric's score. `seen` are the sentences that training has too.
void enter_score(const std::string& name, const metrics::Statistics& statistics,
                 std::string signature, std::span<const size_t> seen, SetScores& scores);

/// Those of the options' metrics that score text. Logs any reason to doubt them.
SetScores score_set(std::span<const std::string> hypotheses, const corpus::ParallelText& text,
                    const metrics::ScoringOptions& options, std::span<const size_t> seen = {});

/// Such as "BLEU 31.20, chrF 55.04", of those of `metrics` that the set has, and of its loss. If
/// training has some of its pairs, it gives the scores on the others too.
std::string scores_line(const SetScores& scores, std::span<const std::string> metrics);

}  // namespace attnlab
