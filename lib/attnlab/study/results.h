#pragma once

#include <attnlab/findings/state.h>
#include <attnlab/study/plan.h>

namespace attnlab {

/// Copies the sets that the table shows into the study's folder, for its report.
void archive_study_sets(const StudyPlan& plan, const StudyOptions& options);

/// "pending", "finished", "failed" or "stale".
std::string status_name(StudyRun::State state);

/// The plan as it stands, for the table.
findings::StudyState study_state(const StudyPlan& plan, bool dev_only);

}  // namespace attnlab
