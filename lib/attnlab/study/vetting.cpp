#include <attnlab/base/log.h>
#include <attnlab/check/contract.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/study/vetting.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

namespace attnlab {
namespace {

void vet_system(const std::string& name, const RunConfig& config, const StudyOptions& options,
                std::vector<std::string>& notes) {
  log::info("checking {}, which uses a plugin", name);
  std::vector<std::string> failures;
  bool is_unsound = false;
  for (const Finding& finding : check_contract(*config.resolved.tree.find("model"))) {
    if (finding.verdict != Finding::Verdict::fail) continue;
    failures.push_back(fmt::format("{}: {}", finding.point, finding.detail));
    is_unsound = is_unsound || finding.point != "effect";
  }
  if (failures.empty()) return;
  const std::string verdict =
      fmt::format("\"{}\" fails `attnlab check` ({})", name, fmt::join(failures, "; "));
  if (is_unsound && !options.ignore_check) {
    throw InputError({options.file.string()},
                     fmt::format("the system {}, so its scores could not be trusted; mend its "
                                 "plugin or, if that is meant, add --ignore-check",
                                 verdict));
  }
  notes.push_back(fmt::format("The system {}.", verdict));
  log::warn("{}", notes.back());
}

}  // namespace

std::vector<std::string> vet_plugins(std::initializer_list<const StudyPlan*> plans,
                                     const StudyOptions& options) {
  std::vector<std::string> notes;
  // A trial or a data set may bring in a part that the system's other runs lack.
  std::set<std::pair<std::string, std::map<std::string, std::string>>> vetted;
  for (const StudyPlan* plan : plans) {
    for (const PlannedSystem& system : plan->systems) {
      for (const StudyRun& run : system.runs) {
        const auto parts = plugin_hashes(run.config.resolved.tree);
        if (parts.empty() || !vetted.emplace(system.name, parts).second) continue;
        vet_system(system.name, run.config, options, notes);
      }
    }
  }
  return notes;
}

}  // namespace attnlab
