#pragma once

#include <attnlab/study/plan.h>

namespace attnlab {

/// Gives each finished run the mean cost of a sentence of each set that the table shows.
void add_costs(StudyPlan& plan, InputReader& reader);

}  // namespace attnlab
