#pragma once

#include <attnlab/report/results.h>

#include <filesystem>
#include <functional>
#include <string>

// STUDY_DIR/.study/ keeps what a report needs besides the runs' folders, so that it can be rebuilt
// without the study's file or its data. Only the study writes there.
namespace attnlab::report {

/// Saves the results as they stand, without evidence.
void archive_results(const Results& results, const std::filesystem::path& study);

void archive_text(const SetText& text, const std::string& hash, const std::filesystem::path& study);

/// The lengths that are kept under `key`. If none are, it keeps those that `measure` gives.
LengthRanges archived_lengths(const std::string& key, const std::filesystem::path& study,
                              const std::function<LengthRanges()>& measure);

/// Throws InputError if the folder is not a study's.
Results archived_results(const std::filesystem::path& study);

/// Reads each run's training log and translations. What is missing, or no longer gives the run's
/// score, is left out with a warning and a note.
void add_evidence(Results& results, const std::filesystem::path& study);

}  // namespace attnlab::report
