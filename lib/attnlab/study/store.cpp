#include <attnlab/base/aside.h>
#include <attnlab/base/log.h>
#include <attnlab/run/identity.h>
#include <attnlab/study/store.h>
#include <attnlab/train/checkpoints.h>

#include <functional>
#include <regex>

namespace attnlab {

std::optional<StoredTraining> read_stored(const std::filesystem::path& study,
                                          const std::string& dir) {
  using Stage = StoredTraining::Stage;
  const RunFolder folder{study / dir};
  try {
    const std::optional<RunRecord> record = open_record(folder);
    if (!record) return std::nullopt;
    const RunConfig saved = load_saved(record->config, folder.config());
    const RunConfig today = with_todays_defaults(saved);
    StoredTraining stored{.dir = dir,
                          .hash = hash_without_recipe(saved, record->inputs),
                          .updates = Checkpoints::last_update(folder.checkpoints()),
                          .round = record->round,
                          .diverged = !record->divergence.empty(),
                          .todays_hash = hash_without_recipe(today, record->inputs),
                          .recipe = recipe_values(saved)};
    stored.recipe.is_declared = stored.recipe.values == recipe_values(today).values;
    if (stored.updates > 0) stored.stage = Stage::begun;
    if (record->result)
      stored.stage = exists(folder.model()) || stored.updates > 0 ? Stage::trained : Stage::scored;
    for (const auto& change : config::differences(saved.resolved.tree, today.resolved.tree)) {
      if (saved.resolved.effect_of(change.path) <= config::Affects::validation &&
          !stored.recipe.values.contains(change.path))
        stored.kept.insert(change.path);
    }
    return stored;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::set<std::string> run_dirs(const std::filesystem::path& study) {
  std::set<std::string> dirs;
  // Where --redo puts runs, and where it did under run format 1.
  const std::regex discarded(R"(earlier/old-redo-\d+|(?!earlier/)[^/]+/old-\d+)");
  // Another process may move a folder meanwhile.
  const std::function<void(const std::filesystem::path&)> search = [&](const auto& folder) {
    std::error_code gone;
    for (const auto& entry : std::filesystem::directory_iterator(folder, gone)) {
      const std::string name = entry.path().filename().string();
      if (name == "record.json" || name == "config.yaml")
        dirs.insert(folder.lexically_relative(study).string());
      if (entry.is_directory(gone) && !entry.is_symlink(gone) && !name.starts_with('.') &&
          !std::regex_match(entry.path().lexically_relative(study).string(), discarded))
        search(entry.path());
    }
  };
  search(study);
  return dirs;
}

std::vector<StoredTraining> read_store(const std::filesystem::path& study,
                                       std::set<std::string> dirs) {
  dirs.merge(run_dirs(study));
  std::vector<StoredTraining> all;
  for (const std::string& dir : dirs) {
    if (std::optional<StoredTraining> stored = read_stored(study, dir))
      all.push_back(std::move(*stored));
  }
  return all;
}

std::string free_earlier_dir(const std::filesystem::path& study, bool discards) {
  // No data set has such a name, so a system may be called "earlier".
  const std::string start = discards ? "earlier/old-redo-" : "earlier/old-";
  int number = 1;
  while (exists(study / (start + std::to_string(number)))) ++number;
  return start + std::to_string(number);
}

void move_runs(const std::filesystem::path& study, const std::set<std::string>& dirs,
               const std::string& place) {
  for (const std::string& dir : dirs) {
    if (!exists(study / dir)) continue;
    const RunLock lock({study / dir});
    log::info("moved {} to {}", dir, move_aside(study / dir, study / place / dir).string());
  }
}

}  // namespace attnlab
