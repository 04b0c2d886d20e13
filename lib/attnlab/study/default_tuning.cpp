#include <attnlab/base/files.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/ancestors.h>
#include <attnlab/study/default_tuning.h>
#include <attnlab/study/ladder.h>
#include <attnlab/study/plan.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace attnlab {
namespace {

std::filesystem::path defaults_file(const std::filesystem::path& study) {
  return study / ".study" / "defaults.json";
}

bool decide_tuning(const StudyFile& study, const StudyOptions& options) {
  const auto is_redone = [&](const StudySystem& system) { return options.redoes(system); };
  const bool has_seeds = study.seeds.size() > 1;
  if (options.out.empty() || std::ranges::all_of(study.systems, is_redone)) return has_seeds;
  if (exists(defaults_file(options.out))) {
    const auto stored =
        nlohmann::json::parse(read_file(defaults_file(options.out)), nullptr, false);
    if (stored.is_object() && stored.contains("tune")) return stored["tune"] == true;
  }
  // Without that file, runs that lie in their places were begun untuned, unless beside trials.
  const auto has_folder = [&](const StudySystem& system, const char* inner) {
    return exists(options.out / system.name / inner);
  };
  const auto was_untuned = [&](const StudySystem& system) {
    return system.leaves_tuning && has_folder(system, "") && !has_folder(system, trials_folder);
  };
  return has_seeds && std::ranges::none_of(study.systems, was_untuned) &&
         !exists(options.out / ".study" / "state.json");
}

/// Noam's formula gives a rate too.
bool leaves_rate_open(const StudyFile& study, const StudySystem& system) {
  if (!ancestors_of(study, system, 0).empty()) return false;
  for (size_t dataset = 0; dataset < study.datasets.size(); ++dataset) {
    const RunConfig config = load_run_config(study.layers_of(system, dataset));
    const TrainSettings& train = config.settings->train;
    const bool names_noam = train.schedule.type == ScheduleSettings::Type::noam &&
                            !config.resolved.is_default("train.schedule.type");
    if (!config.resolved.is_default(rate_key) || names_noam || train.steps == 0) return false;
  }
  return true;
}

}  // namespace

void add_default_tuning(StudyFile& study, const StudyOptions& options) {
  for (StudySystem& system : study.systems) {
    system.leaves_tuning = system.leaves_tuning && naming_system(system.name, [&] {
                             return leaves_rate_open(study, system);
                           });
  }
  study.tunes_by_default = decide_tuning(study, options);
  if (!study.tunes_by_default && study.seeds.size() > 1 &&
      std::ranges::any_of(study.systems, &StudySystem::leaves_tuning)) {
    study.remarks.emplace_back(
        "The study was begun without tuning, and keeps to that. `tune: auto` finds each system's "
        "own rate.");
  }
  for (StudySystem& system : study.systems) {
    if (!system.leaves_tuning || !study.tunes_by_default) continue;
    Tune& tune = system.tune.emplace();
    while (std::ranges::count(study.seeds, tune.seed) > 0) ++tune.seed;
  }
}

void save_default_tuning(const StudyFile& study, const std::filesystem::path& folder) {
  write_file(defaults_file(folder), nlohmann::json{{"tune", study.tunes_by_default}}.dump() + '\n');
}

}  // namespace attnlab
