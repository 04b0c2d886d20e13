#include <attnlab/base/log.h>
#include <attnlab/base/progress.h>
#include <attnlab/report/results_table.h>
#include <attnlab/study/kinship.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace attnlab {
namespace {

void add_rehearsal_notes(const PlannedSystem& system, std::vector<std::string>& notes) {
  std::vector<std::string> dropped;
  for (const config::Dropped& key : system.runs.front().config.resolved.dropped) {
    dropped.push_back(key.path);
  }
  if (!dropped.empty()) {
    notes.push_back(
        fmt::format("{} drops the inherited {}", system.name, fmt::join(dropped, ", ")));
  }
  for (const StudyRun& run : system.runs) {
    if (run.state != StudyRun::State::stale) continue;
    notes.push_back(fmt::format("{} is stale and needs --redo: {}", run.dir, run.cause));
  }
}

}  // namespace

report::Table rehearse_study(const StudyOptions& options) {
  const StudyPlan plan = plan_study(options);
  const RunOptions run_options = study_run_options(options);

  report::Table table{
      .columns = {{"System", false}, {"Parameters"}, {"Updates"}, {"One run"}, {"Runs to do"}},
      .rows = {},
      .notes = plan.notes};
  const Kinship kinship(plan, options.out);
  std::set<std::string> trainings;
  double seconds = 0;
  for (const PlannedSystem& system : plan.systems) {
    log::info("timing {}", system.name);
    const RunEstimate estimate = naming_system(
        system.name, [&] { return estimate_run(system.runs.front().config, run_options); });
    const auto pending =
        std::ranges::count(system.runs, StudyRun::State::pending, &StudyRun::state);
    for (const StudyRun& run : system.runs) {
      const bool trains = run.state == StudyRun::State::pending && run.status.trains;
      if (trains && kinship.trained_twins(run).empty() && trainings.insert(run.training).second) {
        seconds += estimate.seconds;
      }
    }
    table.rows.push_back({system.name, report::format_count(estimate.parameters),
                          std::to_string(estimate.updates), format_duration(estimate.seconds),
                          fmt::format("{} of {}", pending, system.runs.size())});
    add_rehearsal_notes(system, table.notes);
  }
  table.notes.push_back(
      fmt::format("Estimated training: {:.2f} hours ({}), one run at a time. Validation and "
                  "decoding are extra, and a run that was started counts in full.",
                  seconds / 3600, format_duration(seconds)));
  return table;
}

}  // namespace attnlab
