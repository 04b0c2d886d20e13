#pragma once

#include <attnlab/corpus/parallel_text.h>
#include <attnlab/metrics/metric.h>
#include <attnlab/translate/run_model.h>

#include <string>

namespace attnlab {

/// One metric on the dev set. For AER, under the layer and shift that suit it best.
double validation_score(const RunModel& run, const corpus::ParallelText& dev,
                        const std::string& metric, const metrics::ScoringOptions& options);

}  // namespace attnlab
