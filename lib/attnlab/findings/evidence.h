#pragma once

#include <attnlab/findings/results.h>

#include <filesystem>

namespace attnlab::findings {

/// Reads each run's training log and translations from a study's folder, and tests the differences
/// and their trends. What is missing, or no longer gives the run's score, is left out with a
/// warning and a note.
Results tested_results(StudyState state, const std::filesystem::path& study);

/// A run that is under way may have half a row at the end.
TrainingLog read_training_log(const std::filesystem::path& file);

}  // namespace attnlab::findings
