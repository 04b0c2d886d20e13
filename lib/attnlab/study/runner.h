#pragma once

#include <attnlab/study/survey.h>

#include <functional>

namespace attnlab {

/// Does a plan's trials and runs. Other processes may be doing the same in the same folder: a run
/// goes to whoever locks it first, and is taken over if that process dies. `save` is called under
/// the study's lock, as often as it can be in a twentieth of the time.
void run_pending(StudyPlan& plan, Survey& survey, const std::function<void()>& save);

}  // namespace attnlab
