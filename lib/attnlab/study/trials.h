#pragma once

#include <attnlab/study/plan.h>

#include <string>

// A study's tuning. Its trials are a plan of their own, which is done before the final runs.
namespace attnlab {

/// A system for each of the study's, with a run for each of its trials on each data set. It
/// compares them with their folders, and writes nothing.
StudyPlan plan_trials(const StudyFile& study, const StudyOptions& options);

/// Does the pending trials, on dev only, and deletes the weights of those that are scored.
void run_trials(StudyPlan& trials, const StudyOptions& options);

/// If `run` is a trial and `cause` says that it diverged, records that it has lost, for good.
bool concede_trial(StudyRun& run, const std::string& cause);

/// Whether `run` is a trial that some process has seen diverge.
bool notice_divergence(StudyRun& run);

/// What a system's trials show so far.
struct TuningOutcome {
  findings::Tuning summary;
  std::optional<config::Node> winner = {};  ///< A value for each dotted key.
  /// Why there is no winner: that of a trial that is pending, failed or stale.
  StudyRun::State state = StudyRun::State::finished;
  std::string cause = {};
  bool bad_input = false;
};

TuningOutcome tuning_outcome(const Tune& tune, const PlannedSystem& trials);

}  // namespace attnlab
