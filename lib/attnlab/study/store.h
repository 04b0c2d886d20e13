#pragma once

#include <attnlab/study/work.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// What a study's folder holds.
namespace attnlab {

/// Nothing if the folder has no run, or one that cannot be read, as when it needs another plugin.
std::optional<StoredTraining> read_stored(const std::filesystem::path& study,
                                          const std::string& dir);

/// Of every run below the study's folder, at any depth but in no hidden or linked folder.
std::set<std::string> run_dirs(const std::filesystem::path& study);

/// Those runs, and any in `dirs`, which may be links.
std::vector<StoredTraining> read_store(const std::filesystem::path& study,
                                       std::set<std::string> dirs);

/// Hold this while you write a study's own files.
inline FileLock lock_study(const std::filesystem::path& study) { return FileLock(study / ".lock"); }

/// A free place for what is set aside at one time, relative to the study's folder. What
/// `--redo` `discards` is never read again.
std::string free_earlier_dir(const std::filesystem::path& study, bool discards = false);

/// Moves the runs in `dirs` that are there into the study's folder `place`.
void move_runs(const std::filesystem::path& study, const std::set<std::string>& dirs,
               const std::string& place);

}  // namespace attnlab
