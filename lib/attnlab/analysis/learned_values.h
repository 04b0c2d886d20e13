#pragma once

#include <attnlab/report/learned.h>
#include <attnlab/translate/run_model.h>

#include <vector>

namespace attnlab {

/// What a model's formulas learned: each of their `parameters`, the bias of each of their `tokens`,
/// and the length of each of their `vectors`. Site after site, from the lowest layer.
std::vector<report::LearnedValues> learned_values(const RunModel& run);

}  // namespace attnlab
