#pragma once

#include <attnlab/run/run.h>
#include <attnlab/study/study.h>

#include <cstdint>
#include <string>
#include <vector>

namespace attnlab {

/// One system with one seed, or one of its trials, on one data set; and how it stands.
struct StudyRun {
  enum class State : uint8_t { pending, finished, failed, stale };

  int64_t seed = 0;
  std::string dir;  ///< Such as "<system>/seed-<n>".
  RunFolder folder;
  RunConfig config;
  std::string training;     ///< Its `training_key`.
  std::string parent = {};  ///< The `dir` of the study's run that it starts from, if any.
  bool redo = false;
  RunStatus status = {};  ///< Of its folder, when last looked at.
  State state = State::pending;
  std::string cause = {};  ///< Why it failed or is stale.
  bool bad_input = false;  ///< Whether it failed for a fault in the user's input.
  RunResult result = {};   ///< Once it is finished.
  std::filesystem::file_time_type result_time = {};  ///< Of result.json, when last looked at.
  std::string dataset = {};
  bool is_trial = false;
  bool diverged = false;                ///< Of a trial, which has then lost.
  bool awaits_tuning = false;           ///< Its config is not final, so its folder is left alone.
  findings::LengthRanges lengths = {};  ///< Of its training pairs, once they are measured.
};

struct PlannedSystem {
  std::string name;
  std::string baseline;
  std::vector<StudyRun> runs =
      {};  ///< Seed after seed, or trial after trial; each on every data set.
  std::vector<config::Node> trials = {};  ///< In a plan of trials, the values of each.
  findings::Tuning tuning = {};
  std::optional<config::Node> tuned = {};  ///< The values that won.
};

struct StudyPlan {
  std::vector<PlannedSystem> systems;
  std::vector<std::string> notes;          ///< For the table.
  std::vector<std::string> failed_checks;  ///< Likewise, from `vet_plugins`.
  std::vector<size_t> length_groups;

  std::vector<StudyRun*> runs();
};

std::string run_dir(const std::string& system, const std::string& dataset, int64_t seed);

/// A pending run in the folder `dir` of the study `out`.
StudyRun study_run(RunConfig config, std::string dir, const std::filesystem::path& out);

/// Whether `--redo` names a system, or its grid.
bool is_redone(const StudySystem& system, const StudyOptions& options);

/// Where a tuned system keeps the values with which its final runs were begun.
std::filesystem::path tuned_file(const std::string& system, const std::filesystem::path& out);

/// Sets the run's state by what its folder holds.
void inspect_run_folder(StudyRun& run, InputReader& reader, const StudyOptions& options);

/// Leaves the run out of the table, with a warning.
void mark_stale(StudyRun& run, std::string cause);

/// Reads a study's file, and matches its systems' sizes.
StudyFile design_study(const StudyOptions& options);

/// Resolves every final run's config, with the values that `trials` have chosen, and compares it
/// with what its folder holds. Warns of stale runs, and writes nothing.
StudyPlan plan_study(const StudyFile& study, const StudyPlan& trials, const StudyOptions& options);

/// Looks at a run's folder again if another process has saved a result there since.
void notice_result(StudyRun& run, const StudyOptions& options);

/// Takes out of the table the finished runs whose data or folder has changed since they were seen.
void notice_changed_data(StudyPlan& plan, const StudyOptions& options);

/// The options of each of a study's runs.
RunOptions study_run_options(const StudyOptions& options);

struct SystemConfig {
  std::string system;  ///< Empty for a file that is one config.
  RunConfig config;
};

/// The config that a file holds, or that of each system on each data set if it is a study.
std::vector<SystemConfig> load_each_config(const std::filesystem::path& file,
                                           const std::vector<std::string>& assignments);

/// Calls `work`, and adds the system's name to the InputError that it throws.
template <typename Work>
auto naming_system(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    throw InputError(std::string(error.what()) + " (in the system \"" + name + "\")");
  }
}

}  // namespace attnlab
