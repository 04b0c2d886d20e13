#pragma once

#include <attnlab/report/results.h>
#include <attnlab/study/plan.h>

namespace attnlab {

/// Copies the sets that the table shows into the study's folder, for its report.
void archive_study_sets(const StudyPlan& plan, const StudyOptions& options);

/// "pending", "finished", "failed" or "stale".
std::string status_name(StudyRun::State state);

std::map<std::string, report::Score> scores_by_metric(const SetScores& scores);

/// The plan as it stands, for the table.
report::Results study_results(const StudyPlan& plan, bool dev_only);

}  // namespace attnlab
