#include <attnlab/base/aside.h>
#include <attnlab/base/error.h>
#include <attnlab/base/log.h>
#include <attnlab/findings/archive.h>
#include <attnlab/study/earlier_report.h>
#include <attnlab/study/store.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace attnlab {
namespace {

/// The systems of `before` that have a run which `now` does not show as it was.
std::vector<std::string> displaced_systems(const findings::StudyState& before,
                                           const findings::StudyState& now) {
  std::map<std::string, const RunResult*> results;
  for (const findings::System& system : now.systems) {
    for (const findings::Run& run : system.runs) results[run.dir] = &run.result;
  }
  const auto is_shown = [&](const findings::Run& run) {
    return results.contains(run.dir) && *results.at(run.dir) == run.result;
  };
  std::vector<std::string> names;
  for (const findings::System& system : before.systems) {
    if (!std::ranges::all_of(system.runs, is_shown)) names.push_back(system.name);
  }
  return names;
}

/// Returns the copy's folder.
std::filesystem::path copy_report(const std::filesystem::path& study) {
  const std::filesystem::path draft = study / ".study" / "draft";
  std::filesystem::remove_all(draft);
  std::filesystem::create_directories(draft);
  const std::set<std::string> own_stems{"results", "report", "runs", "sentences"};
  for (const auto& entry : std::filesystem::directory_iterator(study)) {
    const std::string name = entry.path().filename().string();
    const bool is_own =
        entry.is_regular_file() && own_stems.contains(name.substr(0, name.find('.')));
    // Without options, that copies the files in a folder and not the folders in it.
    if (is_own || name == "figures" || name == "paper") {
      std::filesystem::copy(entry.path(), draft / name);
    }
  }
  return move_aside(draft, study / free_earlier_dir(study));
}

}  // namespace

void keep_earlier_report(const findings::StudyState& now, const std::filesystem::path& study) {
  if (!std::filesystem::exists(study / "results.json")) return;
  std::vector<std::string> displaced;
  try {
    displaced = displaced_systems(findings::archived_state(study), now);
  } catch (const InputError& fault) {
    log::warn("{}; the earlier report is kept in {}", fault.what(), copy_report(study).string());
    return;
  }
  if (displaced.empty()) return;
  std::set<std::string> names;
  for (const findings::System& system : now.systems) names.insert(system.name);
  const bool all_stay =
      std::ranges::all_of(displaced, [&](const std::string& name) { return names.contains(name); });
  log::write(all_stay ? log::Level::info : log::Level::warning,
             fmt::format("the earlier results of {} leave the table; that report is kept in {}",
                         fmt::join(displaced, ", "), copy_report(study).string()));
}

}  // namespace attnlab
