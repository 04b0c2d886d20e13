#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/experiment/result.h>
#include <attnlab/metrics/metric.h>
#include <attnlab/translate/run_model.h>

#include <string>
#include <vector>

namespace attnlab {

/// One metric on the dev set. For AER, under the `AlignmentChoice` that suits it best.
double validation_score(const RunModel& run, const corpus::ParallelText& dev,
                        const std::string& metric, const metrics::ScoringOptions& options);

/// Adds a set's AER to `scores`, with the choice that suits `dev` if that has gold links.
/// Returns the links; none, with a warning, if the model gives no weights over the source.
std::vector<std::string> score_alignment(const RunModel& run, const corpus::ParallelText& text,
                                         const corpus::ParallelText& dev,
                                         const metrics::ScoringOptions& options, SetScores& scores);

}  // namespace attnlab
