#pragma once

#include <attnlab/study/plan.h>

namespace attnlab {

/// Holds each system that uses a plugin to the attention contract, and throws InputError if one
/// fails. A setting that has no effect makes no score wrong, so it only gives a note, as every
/// failure does under `ignore_check`. The notes go to the plan.
void check_plugins(StudyPlan& plan);

}  // namespace attnlab
