#pragma once

#include <attnlab/findings/state.h>

#include <filesystem>
#include <functional>
#include <string>

// STUDY_DIR/.study/ keeps what a report needs besides the runs' folders, so that it can be rebuilt
// without the study's file or its data. Only the study writes there.
namespace attnlab::findings {

void archive_state(const StudyState& state, const std::filesystem::path& study);

/// Throws InputError if the folder is not a study's.
StudyState archived_state(const std::filesystem::path& study);

void archive_text(const SetText& text, const std::string& hash, const std::filesystem::path& study);

/// Throws InputError if it is missing or damaged.
SetText archived_text(const std::string& hash, const std::filesystem::path& study);

/// The lengths that are kept under `key`. If none are, it keeps those that `measure` gives.
LengthRanges archived_lengths(const std::string& key, const std::filesystem::path& study,
                              const std::function<LengthRanges()>& measure);

}  // namespace attnlab::findings
