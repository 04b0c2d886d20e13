#pragma once

#include <attnlab/study/study.h>

// Whether a study tunes the rates that its file leaves open. That is decided once, when it begins.
namespace attnlab {

/// Gives `tune: auto` to each system that has neither a rate nor a `tune` key, if the study in
/// `options.out` tunes by default, or is yet to begin and has several seeds. It writes nothing.
void add_default_tuning(StudyFile& study, const StudyOptions& options);

/// Keeps that decision with the study.
void save_default_tuning(const StudyFile& study, const std::filesystem::path& folder);

}  // namespace attnlab
