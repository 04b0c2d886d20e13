#include <attnlab/base/log.h>
#include <attnlab/check/contract.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/study/plugin_check.h>
#include <fmt/ranges.h>

#include <set>

namespace attnlab {
namespace {

void check_system(const std::string& name, const RunConfig& config, const StudyOptions& options,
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

void check_plugins(StudyPlan& plan) {
  std::vector<std::string> notes;
  // A trial or a data set may bring in a part that the system's other runs lack.
  std::set<std::pair<std::string, Hashes>> checked;
  for (const auto& [system, run] : plan.all) {
    const Hashes parts = plugin_hashes(run->config.resolved.tree);
    if (parts.empty() || !checked.emplace(system->design.name, parts).second) continue;
    check_system(system->design.name, run->config, plan.options, notes);
  }
  plan.notes.insert(plan.notes.begin(), notes.begin(), notes.end());
}

}  // namespace attnlab
