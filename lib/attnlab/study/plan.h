#pragma once

#include <attnlab/run/run.h>
#include <attnlab/study/stored_recipes.h>
#include <attnlab/study/study.h>
#include <attnlab/study/work.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// The runs that a study's file asks for.
namespace attnlab {

enum class RunState : uint8_t {
  waiting,  ///< For its system's tuning, or for the run that it starts from.
  pending,
  finished,
  diverged,  ///< Of a trial, which has then lost.
  failed,
  refused,  ///< It failed for a fault in the user's input.
  stale,
};

/// One system with one seed, or one of its trials, on one data set; and how it stands.
struct StudyRun {
  WantedRun wanted;  ///< Its `dir` is such as "<system>/seed-<n>".
  RunFolder folder;
  size_t dataset = 0;
  RunConfig config;                  ///< As the study asks for it,
  RunConfig settled = config;        ///< and with the defaults of its data and its folder.
  const StudyRun* parent = nullptr;  ///< The study's run that it starts from.
  RunState state = RunState::pending;
  Step step = {};                         ///< While it is pending.
  std::string cause = {};                 ///< Why it has no result.
  std::vector<std::string> remarks = {};  ///< On its files.
  config::Node kept = {};                 ///< As `Inspection::kept`.
  Inheritance inherited = {};
  RunResult result = {};                             ///< Once it is finished.
  std::filesystem::file_time_type result_time = {};  ///< Of result.json, when last looked at.
  findings::LengthRanges lengths = {};               ///< Of its training pairs, once measured.
  std::map<std::string, findings::Cost> costs = {};  ///< Likewise, by set.
  std::map<int64_t, double> ceiling = {};            ///< Of a trial, as in RunOptions.
  bool is_hopeless = false;                          ///< Whether that is why it has lost.

  const std::string& dir() const { return wanted.dir; }
  int64_t seed() const;

  /// The configs of the runs that it descends from and that are yet to finish, its parent first.
  std::vector<RunConfig> awaited_ancestors() const;
  bool has_ended() const { return state > RunState::pending; }
};

/// The metric that leads among some runs: one that any has chosen from its data, or the first's.
std::string leading_metric(std::span<const StudyRun> runs);

struct PlannedSystem {
  const StudySystem& design;
  std::string design_hash = {};  ///< Of its first run's settings before tuning, for any of `seeds`.
  std::vector<StudyRun> runs = {};              ///< Seed after seed, each on every data set.
  std::vector<StudyRun> trials = {};            ///< Likewise, for each of `trial_values`.
  std::vector<config::Node> trial_values = {};  ///< Each has a value for each dotted key.
  std::optional<size_t> winner = {};            ///< Among those.
  bool ignores_folder = false;  ///< For a dry run of `--redo`: its runs wait, and nothing comes.
};

struct StudyPlan {
  /// Reads a study's file, matches its systems' sizes and resolves every config. It writes nothing.
  explicit StudyPlan(const StudyOptions& options);
  StudyPlan(const StudyPlan&) = delete;
  StudyPlan& operator=(const StudyPlan&) = delete;

  /// The config of a final run, if these values won its system's tuning.
  RunConfig tuned_config(const PlannedSystem& system, const StudyRun& run,
                         const std::optional<config::Node>& values) const;

  const StudyOptions& options;
  StudyFile file;
  StoredRecipes recipes;  ///< As they were when the plan was made, but for those to be redone.
  std::vector<PlannedSystem> systems;
  std::vector<std::string> notes;  ///< For the table.
  /// The trials, and then every system's first seed before any second, so the table fills early.
  /// A ladder's trials join it as they fall due.
  std::vector<std::pair<PlannedSystem*, StudyRun*>> all;
};

/// The options of each of a study's runs.
RunOptions study_run_options(const StudyOptions& options, bool is_trial, Inheritance inherited);

struct SystemConfig {
  std::string system;  ///< Empty for a file that is one config.
  RunConfig config;
  std::vector<RunConfig> ancestors = {};  ///< As by `ancestors_of`.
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
