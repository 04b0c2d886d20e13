#pragma once

#include <attnlab/study/plan.h>

#include <string>

// A study's tuning.
namespace attnlab {

/// Gives a tuned system a run for each of its trials on each data set. A ladder has none yet.
void add_trials(const StudyFile& study, PlannedSystem& system);

/// Trials keep no weights to translate with again, so those on a data set all take the `decode`
/// under which one was `scored`. Returns the assignments that this amounts to, if any.
std::string keep_decoding(PlannedSystem& system, size_t dataset, const RunConfig& scored);

/// What a system's trials show so far.
findings::Tuning tuning_of(const PlannedSystem& system);

/// Adds the next trial of a system's ladder, if one is due. Returns whether it did.
bool climb_ladder(StudyPlan& plan, PlannedSystem& system, InputReader& reader);

/// Once its trials allow, gives a system's waiting runs the winner's values, or the reason for
/// none.
void conclude_tuning(const StudyPlan& plan, PlannedSystem& system);

/// Deletes the weights of the trials that have ended, unless a pending one can share them. If dev
/// has gold links the model stays: any change to `evaluate` reads their AER from it again.
void discard_trial_weights(const StudyPlan& plan);

}  // namespace attnlab
