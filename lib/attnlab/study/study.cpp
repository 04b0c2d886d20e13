#include <attnlab/analysis/attention_maps.h>
#include <attnlab/analysis/learned_values.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/findings/archive.h>
#include <attnlab/report/page.h>
#include <attnlab/report/results_files.h>
#include <attnlab/run/building.h>
#include <attnlab/run/inputs.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/earlier_report.h>
#include <attnlab/study/results.h>
#include <attnlab/study/runner.h>
#include <attnlab/study/training_lengths.h>
#include <attnlab/study/trials.h>
#include <attnlab/study/vetting.h>
#include <attnlab/study/worker.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <set>

namespace attnlab {
namespace {

/// Reads each distinct corpus and learns each distinct vocabulary. A fault in them then shows
/// before any training, and parallel runs find downloads and vocabularies ready.
void prepare_study_inputs(const StudyPlan& plan, bool dev_only) {
  std::set<std::string> prepared;
  InputReader reader(dev_only);
  for (const PlannedSystem& system : plan.systems) {
    std::set<std::string> seen;
    for (const StudyRun& run : system.runs) {
      const bool trains = run.state == StudyRun::State::pending && run.status.trains;
      if (!trains || run.awaits_tuning || !seen.insert(inputs_key(run.config)).second) continue;
      const Settings& settings = *run.config.settings;
      naming_system(system.name, [&] {
        require_room_to_train(settings);
        const RunInputs inputs = reader.read(run.config);
        if (settings.train.init_from || !prepared.insert(inputs_key(run.config)).second) return;
        corpus::cached_vocabularies(settings.vocab, inputs.texts->train);
      });
    }
  }
}

/// Moves the runs that are to be done afresh into the first free `old-<n>` of their system's
/// folder.
void move_runs_aside(std::initializer_list<const PlannedSystem*> plans,
                     const std::filesystem::path& out) {
  const std::filesystem::path parent = out / (*plans.begin())->name;
  std::filesystem::path aside;
  for (int number = 1; aside.empty() || std::filesystem::exists(aside); ++number) {
    aside = parent / fmt::format("old-{}", number);
  }
  for (const PlannedSystem* system : plans) {
    for (const StudyRun& run : system->runs) {
      if (!run.redo || !std::filesystem::exists(run.folder.path)) continue;
      const RunLock lock(run.folder);
      const std::filesystem::path place = aside / run.folder.path.lexically_relative(parent);
      std::filesystem::create_directories(place.parent_path());
      std::filesystem::rename(run.folder.path, place);
      log::info("moved {} into {}", run.dir, aside.string());
    }
  }
}

void save_progress(StudyPlan& plan, const StudyOptions& options) {
  const StudyLock lock(plan, options);
  findings::StudyState state = study_state(plan, options.dev_only);
  keep_earlier_report(state, options.out);
  findings::archive_state(state, options.out);
  report::save_results(findings::Results(std::move(state)), options.out);
}

/// Does any trials, and returns the plan of the final runs, whose folders are then ready. A fault
/// in a config or in the data throws before the first trial.
StudyPlan tune_and_plan(const StudyOptions& options) {
  const StudyFile study = design_study(options);
  StudyPlan trials = plan_trials(study, options);
  StudyPlan plan = plan_study(study, trials, options);
  plan.failed_checks = vet_plugins({&plan, &trials}, options);
  prepare_study_inputs(trials, options.dev_only);
  prepare_study_inputs(plan, options.dev_only);
  std::vector<bool> moved;
  for (size_t index = 0; index < plan.systems.size(); ++index) {
    moved.push_back(!options.redo.empty() && plan.systems[index].runs.front().redo);
    if (moved.back()) move_runs_aside({&plan.systems[index], &trials.systems[index]}, options.out);
  }
  archive_study_sets(plan, options);
  if (trials.runs().empty()) return plan;

  if (!std::filesystem::exists(options.out / "results.json")) save_progress(plan, options);
  run_trials(trials, options);
  // Of the processes that share the study, only one may move an earlier winner's runs.
  const FileLock lock(options.out / ".lock");
  if (std::ranges::any_of(plan.runs(),
                          [](const auto* run) { return run->awaits_tuning || run->redo; })) {
    std::vector<std::string> failed_checks = std::move(plan.failed_checks);
    plan = plan_study(study, trials, options);
    plan.failed_checks = std::move(failed_checks);
  }
  for (size_t index = 0; index < plan.systems.size(); ++index) {
    const PlannedSystem& system = plan.systems[index];
    if (!moved[index]) move_runs_aside({&system}, options.out);
    if (system.tuned &&
        std::ranges::count(system.runs, StudyRun::State::stale, &StudyRun::state) == 0) {
      write_file(tuned_file(system.name, options.out), config::to_yaml(*system.tuned));
    }
  }
  return plan;
}

/// Ties the files of each finished run that has no record to it, from now on.
void record_finished_runs(StudyPlan& plan, const StudyOptions& options) {
  InputReader reader(options.dev_only);
  for (const StudyRun* run : plan.runs()) {
    if (!run->status.is_recorded) record_run(run->config, run->folder, reader);
  }
}

StudyOutcome study_outcome(const StudyPlan& plan, findings::Results results) {
  bool bad_input = true;
  std::vector<std::string> failed;
  std::vector<std::string> stale_systems;
  for (const PlannedSystem& system : plan.systems) {
    for (const StudyRun& run : system.runs) {
      if (run.state != StudyRun::State::failed) continue;
      failed.push_back(run.dir);
      bad_input = bad_input && run.bad_input;
    }
    if (std::ranges::count(system.runs, StudyRun::State::stale, &StudyRun::state) > 0) {
      stale_systems.push_back(fmt::format("{:?}", system.name));
    }
  }
  std::vector<std::string> faults;
  if (!failed.empty()) faults.push_back(fmt::format("failed: {}", fmt::join(failed, ", ")));
  if (!stale_systems.empty()) {
    faults.push_back(fmt::format(
        "stale runs were left out, and their earlier settings would bring them back; or move them "
        "aside and train afresh with --redo {}, or choose another --out",
        fmt::join(stale_systems, " --redo ")));
  }
  return {std::move(results), fmt::format("{}", fmt::join(faults, "; ")), bad_input};
}

}  // namespace

StudyOutcome run_study(const StudyOptions& options) {
  StudyPlan plan = tune_and_plan(options);
  record_finished_runs(plan, options);
  run_pending(plan, options, [&] { save_progress(plan, options); });
  const StudyLock lock(plan, options);
  notice_changed_data(plan, options);
  add_training_lengths(plan, options.out);
  findings::StudyState state = study_state(plan, options.dev_only);
  keep_earlier_report(state, options.out);
  findings::archive_state(state, options.out);
  return study_outcome(plan, report_study(std::move(state), options.out, options.runtime));
}

findings::Results report_study(findings::StudyState state, const std::filesystem::path& folder,
                               const Runtime& runtime) {
  const auto look_inside = [&](const std::filesystem::path& path,
                               std::span<const report::SentencePair> pairs) {
    const RunModel run = load_run_model({path}, runtime);
    report::Insides insides{{}, learned_values(run)};
    for (const report::SentencePair& pair : pairs) {
      report::SentenceMaps sentence = map_attention(run, pair.source, pair.target);
      add_gold_links(run, pair, sentence);
      insides.sentences.push_back(std::move(sentence));
    }
    return insides;
  };
  findings::Results results = report::write_report(std::move(state), folder, look_inside);
  log::info("saved {}, with results.{{json,md,csv,tex}}, runs.csv, figures/ and paper/ beside it",
            (folder / "report.html").string());
  return results;
}

void run_study_worker(const StudyOptions& options, const std::filesystem::path& run_folder) {
  follow_parent_process();
  const std::string yaml(std::istreambuf_iterator<char>(std::cin), {});
  const config::Layers layers = {config::parse_yaml(yaml, "the resolved config", run_folder)};
  try {
    execute_run(load_run_config(layers), {run_folder}, study_run_options(options));
  } catch (const RunBusy&) {
    std::exit(worker_found_busy);
  }
}

}  // namespace attnlab
