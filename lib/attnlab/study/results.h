#pragma once

#include <attnlab/report/results.h>
#include <attnlab/study/plan.h>

namespace attnlab {

/// Copies the sets that the table shows into the study's folder, for its report.
void archive_study_sets(const StudyPlan& plan, const StudyOptions& options);

/// The plan as it stands, for the table.
report::Results study_results(const StudyPlan& plan, bool dev_only);

}  // namespace attnlab
