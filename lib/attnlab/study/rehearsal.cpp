#include <attnlab/base/log.h>
#include <attnlab/base/progress.h>
#include <attnlab/report/results_table.h>
#include <attnlab/study/kinship.h>
#include <attnlab/study/trials.h>
#include <attnlab/study/vetting.h>
#include <attnlab/train/updater.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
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

/// Times each model once: runs that differ only in their seed or in their rates take as long.
class Timer {
 public:
  explicit Timer(const StudyOptions& options) : options_(options) {}

  const RunEstimate& estimate(const StudyRun& run) {
    config::Node key = run.config.resolved.tree;
    for (const char* path : {"train.seed", "train.optimizer.lr", "train.schedule", "decode"})
      key.erase(path);
    RunEstimate& known = estimates_[config::to_flow(key)];
    if (known.updates > 0) return known;
    try {
      known = estimate_run(run.config, study_run_options(options_));
    } catch (const Diverged&) {
      if (!run.is_trial && !run.awaits_tuning) throw;
    }
    return known;
  }

  /// The seconds that a system's runs still need, less what they share with earlier ones.
  double lacking(const PlannedSystem& system, const Kinship& kinship) {
    double seconds = 0;
    for (const StudyRun& run : system.runs) {
      const bool trains = run.state == StudyRun::State::pending && run.status.trains;
      if (trains && kinship.trained_twins(run).empty() &&
          (run.awaits_tuning || trainings_.insert(run.training).second)) {
        seconds += estimate(run).seconds;
      }
    }
    return seconds;
  }

 private:
  const StudyOptions& options_;
  std::map<std::string, RunEstimate> estimates_;
  std::set<std::string> trainings_;
};

std::string pending_cell(const PlannedSystem& system) {
  if (system.runs.empty()) return report::no_value;
  return fmt::format("{} of {}",
                     std::ranges::count(system.runs, StudyRun::State::pending, &StudyRun::state),
                     system.runs.size());
}

/// Its means over the data sets.
std::vector<std::string> rehearsal_row(const PlannedSystem& system, Timer& timer) {
  RunEstimate sum;
  for (const StudyRun& run : system.runs) {
    const RunEstimate& one = timer.estimate(run);
    sum = {sum.parameters + one.parameters, sum.updates + one.updates, sum.seconds + one.seconds};
  }
  const int64_t runs = std::ssize(system.runs);
  return {system.name, report::format_count(sum.parameters / runs),
          std::to_string(sum.updates / runs),
          format_duration(sum.seconds / static_cast<double>(runs)), pending_cell(system)};
}

}  // namespace

report::Table rehearse_study(const StudyOptions& options) {
  const StudyFile study = design_study(options);
  StudyPlan trials = plan_trials(study, options);
  const StudyPlan plan = plan_study(study, trials, options);
  const bool is_tuned = !trials.runs().empty();

  report::Table table{
      .columns = {{"System", false}, {"Parameters"}, {"Updates"}, {"One run"}, {"Runs to do"}},
      .rows = {},
      .notes = plan.notes};
  std::ranges::move(vet_plugins({&plan, &trials}, options), std::back_inserter(table.notes));
  if (is_tuned) table.columns.push_back({"Trial runs to do"});
  const Kinship kinship(plan, options.out);
  const Kinship trials_kinship(trials, options.out);
  Timer timer(options);
  double seconds = 0;
  double tuning = 0;
  for (size_t index = 0; index < plan.systems.size(); ++index) {
    const PlannedSystem& system = plan.systems[index];
    log::info("timing {}", system.name);
    naming_system(system.name, [&] {
      table.rows.push_back(rehearsal_row(system, timer));
      seconds += timer.lacking(system, kinship);
      tuning += timer.lacking(trials.systems[index], trials_kinship);
    });
    if (is_tuned) table.rows.back().push_back(pending_cell(trials.systems[index]));
    add_rehearsal_notes(system, table.notes);
  }
  if (is_tuned)
    table.notes.push_back(
        fmt::format("The trials take {} of the estimate.", format_duration(tuning)));
  seconds += tuning;
  table.notes.push_back(
      fmt::format("Estimated training: {:.2f} hours ({}), one run at a time. Validation and "
                  "decoding are extra, and a run that was started counts in full.",
                  seconds / 3600, format_duration(seconds)));
  return table;
}

}  // namespace attnlab
