#include <attnlab/base/files.h>
#include <attnlab/base/json_text.h>
#include <attnlab/study/redo.h>
#include <attnlab/study/store.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace attnlab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RedoLog, round, designs, moving, place)

namespace {

std::filesystem::path redo_file(const std::filesystem::path& study) {
  return study / ".study" / "redo.json";
}

void start_round(RedoLog& log, const StudyPlan& plan,
                 const std::set<const PlannedSystem*>& systems) {
  const std::vector<StoredTraining> store = read_store(plan.options.out, {});
  // A run that was copied in has the round of another study.
  for (const StoredTraining& stored : store) log.round = std::max(log.round, stored.round);
  ++log.round;
  log.place = free_earlier_dir(plan.options.out, /*discards=*/true);
  for (const PlannedSystem* system : systems) {
    log.designs[system->design_hash] = log.round;
    for (const StoredTraining& stored : store) {
      const bool is_aside = stored.dir.starts_with("earlier/old-");
      if (!is_aside && stored.dir.starts_with(system->design.name + "/"))
        log.moving.insert(stored.dir);
    }
  }
  for (const auto& [system, run] : plan.all) {
    if (systems.contains(system)) log.moving.insert(run->dir());
  }
}

}  // namespace

int64_t RedoLog::least_round(const PlannedSystem& system) const {
  return designs.contains(system.design_hash) ? designs.at(system.design_hash) : 0;
}

std::set<const PlannedSystem*> redone_systems(const StudyPlan& plan) {
  std::set<const StudyRun*> named;
  for (const std::string& name : plan.options.redo) {
    std::vector<std::string> names;
    bool is_known = false;
    for (const PlannedSystem& system : plan.systems) {
      names.push_back(system.design.name);
      if (name != system.design.name && name != system.design.entry) continue;
      is_known = true;
      for (const StudyRun& run : system.runs) named.insert(&run);
    }
    if (!is_known)
      throw InputError({"--redo"},
                       fmt::format("\"{}\" is not one of: {}", name, fmt::join(names, ", ")));
  }
  std::set<const PlannedSystem*> systems;
  for (const auto& [system, run] : plan.all) {
    for (const StudyRun* ancestor = run; ancestor != nullptr; ancestor = ancestor->parent) {
      if (named.contains(ancestor)) systems.insert(system);
    }
  }
  return systems;
}

RedoLog read_redo_log(const std::filesystem::path& study) {
  if (!exists(redo_file(study))) return {};
  try {
    return nlohmann::json::parse(read_file(redo_file(study))).get<RedoLog>();
  } catch (const nlohmann::json::exception&) {
    throw InputError({redo_file(study).string()},
                     "damaged; delete it, and repeat any --redo that has not been finished");
  }
}

void carry_out_redo(const StudyPlan& plan) {
  const std::filesystem::path& study = plan.options.out;
  const std::set<const PlannedSystem*> systems = redone_systems(plan);
  if (systems.empty() && read_redo_log(study).moving.empty()) return;
  const FileLock lock = lock_study(study);
  RedoLog log = read_redo_log(study);
  if (!systems.empty()) start_round(log, plan, systems);
  for (const std::string& dir : log.moving) {
    if (exists(study / dir))
      const RunLock is_free({study / dir});  // Or it is refused, with no effect.
  }
  write_file(redo_file(study), json_text(nlohmann::json(log)) + '\n');
  move_runs(study, log.moving, log.place);
  log.moving.clear();
  write_file(redo_file(study), json_text(nlohmann::json(log)) + '\n');
}

}  // namespace attnlab
