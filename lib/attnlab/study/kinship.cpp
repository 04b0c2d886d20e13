#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/config/values.h>
#include <attnlab/run/identity.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/kinship.h>

#include <algorithm>
#include <functional>

namespace attnlab {
namespace {

/// Calls `visit` with each run and each one that it descends from.
void for_each_ancestor(StudyPlan& plan,
                       const std::function<void(StudyRun&, const StudyRun&)>& visit) {
  std::map<std::string, const StudyRun*> runs;
  for (const StudyRun* run : plan.runs()) runs[run->dir] = run;
  for (StudyRun* run : plan.runs()) {
    const StudyRun* ancestor = run;
    for (size_t steps = 0; !ancestor->parent.empty() && steps < plan.systems.size(); ++steps) {
      ancestor = runs.at(ancestor->parent);
      visit(*run, *ancestor);
    }
  }
}

/// Of twins, the one that has come furthest goes first.
int lack_of(const StudyRun& run) {
  if (!run.status.trains) return 0;
  return run.status.kind == RunStatus::Kind::missing ? 2 : 1;
}

/// A run that is to be trained afresh takes nothing from an older one.
bool may_share(const StudyRun& run, const StudyRun& twin) { return !run.redo || twin.redo; }

}  // namespace

Kinship::Kinship(const StudyPlan& plan, const std::filesystem::path& study) {
  for (const PlannedSystem& system : plan.systems) {
    for (const StudyRun& run : system.runs) {
      by_dir_[run.dir] = &run;
      if (!run.awaits_tuning) by_training_[run.training].push_back(&run);
    }
  }
  std::error_code absent;
  for (const auto& system : std::filesystem::directory_iterator(study, absent)) {
    for (const auto& entry : std::filesystem::directory_iterator(system.path(), absent)) {
      const RunFolder folder{entry.path()};
      if (by_dir_.contains(folder.path.lexically_relative(study).string()) ||
          !std::filesystem::exists(folder.result(), absent)) {
        continue;
      }
      try {
        const config::Node saved = config::parse_yaml(saved_config_text(folder), "", folder.path);
        unplanned_[training_key(load_run_config(config::Layers{saved}))].push_back(folder);
      } catch (const InputError&) {
        continue;  // As when it needs a plugin that this study does not.
      }
    }
  }
}

const StudyRun* Kinship::parent_of(const StudyRun& run) const {
  return run.parent.empty() ? nullptr : by_dir_.at(run.parent);
}

bool Kinship::must_wait(const StudyRun& run) const {
  if (!run.status.trains) return false;
  const StudyRun* parent = parent_of(run);
  if (parent != nullptr && parent->state == StudyRun::State::pending) return true;
  bool is_earlier = true;
  for (const StudyRun* twin : by_training_.at(run.training)) {
    is_earlier = is_earlier && twin != &run;
    if (twin == &run || !may_share(run, *twin)) continue;
    if (twin->state == StudyRun::State::finished) return false;
    if (twin->state != StudyRun::State::pending) continue;
    if (lack_of(*twin) < lack_of(run) || (is_earlier && lack_of(*twin) == lack_of(run)) ||
        FileLock::is_taken(twin->folder.lock())) {
      return true;
    }
  }
  return false;
}

std::vector<RunFolder> Kinship::trained_twins(const StudyRun& run) const {
  std::vector<RunFolder> folders;
  if (run.awaits_tuning) return folders;
  for (const StudyRun* twin : by_training_.at(run.training)) {
    const bool is_trained = twin->state == StudyRun::State::finished || !twin->status.trains;
    if (twin != &run && is_trained && may_share(run, *twin)) folders.push_back(twin->folder);
  }
  const auto others = unplanned_.find(run.training);
  if (others != unplanned_.end() && !run.redo) {
    folders.insert(folders.end(), others->second.begin(), others->second.end());
  }
  return folders;
}

std::string resolve_start(config::Layers& layers, const std::vector<StudySystem>& systems,
                          const std::string& dataset, std::optional<int64_t> seed,
                          const std::filesystem::path& study) {
  config::Node* written = nullptr;
  for (config::Node& layer : layers) {
    if (config::Node* own = layer.find("train.init_from")) written = own;
  }
  if (written == nullptr) return {};
  const auto parent = std::ranges::find(systems, written->text, &StudySystem::name);
  if (parent == systems.end()) return {};
  if (!seed) seed = static_cast<int64_t>(load_run_config(parent->layers).settings->train.seed);
  std::string dir = run_dir(parent->name, dataset, *seed);
  written->text = std::filesystem::absolute(study / dir).string();
  return dir;
}

void check_lineage(StudyPlan& plan) {
  for_each_ancestor(plan, [](StudyRun& run, const StudyRun& ancestor) {
    if (&run == &ancestor) {
      throw InputError(run.config.resolved.tree.find("train.init_from")->where,
                       fmt::format("train.init_from makes {} start from itself", run.dir));
    }
    run.redo = run.redo || ancestor.redo;
    run.awaits_tuning = run.awaits_tuning || ancestor.awaits_tuning;
  });
}

void pass_on_staleness(StudyPlan& plan) {
  for_each_ancestor(plan, [](StudyRun& run, const StudyRun& ancestor) {
    if (ancestor.state != StudyRun::State::stale || run.state == StudyRun::State::stale) return;
    mark_stale(run, fmt::format("it starts from {}, which is stale", ancestor.dir));
  });
}

}  // namespace attnlab
