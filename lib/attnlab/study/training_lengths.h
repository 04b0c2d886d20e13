#pragma once

#include <attnlab/study/plan.h>

namespace attnlab {

/// Gives each finished run the lengths of the pairs that it was trained on, for the report's
/// figures. They are measured once, and kept in the study's folder.
void add_training_lengths(StudyPlan& plan);

}  // namespace attnlab
