#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/identity.h>
#include <attnlab/run/inputs.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/kinship.h>
#include <attnlab/study/matching.h>
#include <attnlab/study/plan.h>
#include <attnlab/study/study_file.h>
#include <attnlab/study/trials.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>

namespace attnlab {
namespace {

/// `tuned` has a value for each tuned key, by its dotted name.
StudyRun plan_run(const StudyFile& study, const StudySystem& system, size_t dataset,
                  std::optional<int64_t> seed, const std::optional<config::Node>& tuned,
                  const std::filesystem::path& out) {
  config::Layers layers = study.layers_of(system, dataset);
  if (tuned) layers.push_back(config::dotted_layer(*tuned));
  if (seed) layers.push_back(config::set_layer({fmt::format("train.seed={}", *seed)}));
  const std::string& name = study.datasets[dataset].name;
  return naming_system(system.name, [&] {
    const std::string parent = resolve_start(layers, study.systems, name, seed, out);
    const RunConfig config = load_run_config(layers);
    const auto own_seed = static_cast<int64_t>(config.settings->train.seed);
    if (system.tune && system.tune->seed == own_seed) {
      throw InputError(system.tune->where,
                       fmt::format("the trials have the seed {}, which a final run must not "
                                   "share; set tune.seed",
                                   own_seed));
    }
    if (system.tune && !parent.empty()) {
      throw InputError(system.tune->where,
                       "a system that starts from another of the study cannot "
                       "be tuned; give it tune: false, or a folder to start from");
    }
    StudyRun run = study_run(config, run_dir(system.name, name, own_seed), out);
    run.parent = parent;
    run.dataset = name;
    return run;
  });
}

std::vector<StudyRun> plan_runs(const StudyFile& study, const StudySystem& system,
                                const std::optional<config::Node>& tuned,
                                const std::filesystem::path& out) {
  std::vector<std::optional<int64_t>> seeds(study.seeds.begin(), study.seeds.end());
  if (seeds.empty()) seeds.emplace_back();
  std::vector<StudyRun> runs;
  for (const std::optional<int64_t>& seed : seeds) {
    for (size_t dataset = 0; dataset < study.datasets.size(); ++dataset) {
      runs.push_back(plan_run(study, system, dataset, seed, tuned, out));
    }
  }
  return runs;
}

/// Whether a system's folders hold runs that lack only the winner's values to be up to date.
bool has_new_winner(const StudyFile& study, const StudySystem& system, const config::Node& winner,
                    InputReader& reader, const StudyOptions& options) {
  const std::filesystem::path file = tuned_file(system.name, options.out);
  const auto is_stale = [&](const StudyRun& run) {
    return run_status(run.config, run.folder, reader, options.accept_plugins).kind ==
           RunStatus::Kind::stale;
  };
  try {
    std::optional<config::Node> earlier;
    if (std::filesystem::exists(file)) earlier = config::parse_file(file);
    return (!earlier || config::to_flow(*earlier) != config::to_flow(winner)) &&
           std::ranges::any_of(plan_runs(study, system, winner, options.out), is_stale) &&
           std::ranges::none_of(plan_runs(study, system, earlier, options.out), is_stale);
  } catch (const InputError&) {
    return false;  // Any run that differs is then stale, as after any other change.
  }
}

PlannedSystem plan_system(const StudyFile& study, const StudySystem& system,
                          const PlannedSystem& trials, InputReader& reader,
                          const StudyOptions& options) {
  const TuningOutcome tuning = system.tune ? tuning_outcome(*system.tune, trials) : TuningOutcome();
  PlannedSystem planned{.name = system.name,
                        .baseline = system.baseline,
                        .runs = plan_runs(study, system, tuning.winner, options.out),
                        .tuning = tuning.summary,
                        .tuned = tuning.winner};
  const bool redo =
      is_redone(system, options) ||
      (tuning.winner && has_new_winner(study, system, *tuning.winner, reader, options));
  for (StudyRun& run : planned.runs) {
    run.redo = redo;
    run.awaits_tuning = system.tune && !tuning.winner;
    if (!run.awaits_tuning) continue;
    run.state = tuning.state;
    run.cause = tuning.cause;
    run.bad_input = tuning.bad_input;
  }
  return planned;
}

/// By its own name, or by its grid's.
bool is_named(const StudySystem& system, const std::string& name) {
  return name == system.name || name == system.entry;
}

void check_redo_names(const StudyFile& study, const std::vector<std::string>& redo) {
  for (const std::string& name : redo) {
    std::vector<std::string> names;
    bool found = false;
    for (const StudySystem& system : study.systems) {
      names.push_back(system.name);
      found = found || is_named(system, name);
    }
    if (found) continue;
    throw InputError({"--redo"},
                     fmt::format("\"{}\" is not one of: {}", name, fmt::join(names, ", ")));
  }
}

std::vector<std::string> notes_on_equal_systems(const std::vector<PlannedSystem>& systems) {
  std::map<std::map<std::string, std::string>, std::string> first_with;
  std::vector<std::string> notes;
  for (const PlannedSystem& system : systems) {
    if (system.runs.front().awaits_tuning) continue;
    const auto [first, is_new] =
        first_with.emplace(config::flatten(system.runs.front().config.resolved.tree), system.name);
    if (is_new) continue;
    notes.push_back(
        fmt::format(R"("{}" and "{}" resolve to the same config)", first->second, system.name));
  }
  return notes;
}

std::filesystem::file_time_type result_time(const StudyRun& run) {
  std::error_code absent;
  return std::filesystem::last_write_time(run.folder.result(), absent);
}

/// Faults in what a run needs from outside the study show before any training.
void check_outside_start(const StudyRun& run) {
  const bool is_outside = run.config.settings->train.init_from && run.parent.empty();
  if (is_outside && run.status.kind == RunStatus::Kind::missing) require_finished_start(run.config);
}

}  // namespace

std::vector<StudyRun*> StudyPlan::runs() {
  std::vector<StudyRun*> all;
  for (PlannedSystem& system : systems) {
    for (StudyRun& run : system.runs) all.push_back(&run);
  }
  return all;
}

std::string run_dir(const std::string& system, const std::string& dataset, int64_t seed) {
  return fmt::format("{}/{}seed-{}", system, dataset.empty() ? "" : dataset + "/", seed);
}

StudyRun study_run(RunConfig config, std::string dir, const std::filesystem::path& out) {
  StudyRun run;
  run.seed = static_cast<int64_t>(config.settings->train.seed);
  run.folder = {out / dir};
  run.dir = std::move(dir);
  run.training = training_key(config);
  run.config = std::move(config);
  return run;
}

bool is_redone(const StudySystem& system, const StudyOptions& options) {
  return std::ranges::any_of(options.redo,
                             [&](const std::string& name) { return is_named(system, name); });
}

std::filesystem::path tuned_file(const std::string& system, const std::filesystem::path& out) {
  return out / system / trials_folder / "winner.yaml";
}

void inspect_run_folder(StudyRun& run, InputReader& reader, const StudyOptions& options) {
  run.result_time = result_time(run);
  run.status = run_status(run.config, run.folder, reader, options.accept_plugins);
  if (run.status.kind == RunStatus::Kind::finished) {
    run.state = StudyRun::State::finished;
    run.result = read_result(run.folder.result());
    run.cause.clear();
  } else if (run.status.kind == RunStatus::Kind::stale) {
    mark_stale(run, fmt::format("{}", fmt::join(run.status.differences, "; ")));
  }
}

void mark_stale(StudyRun& run, std::string cause) {
  run.state = StudyRun::State::stale;
  run.cause = std::move(cause);
  log::warn("{} is stale, and is left as it is: {}", run.dir, run.cause);
}

StudyFile load_study_file(const std::filesystem::path& file,
                          const std::vector<std::string>& assignments) {
  try {
    return read_study_file(file, assignments,
                           [](config::Section root) { read_settings(std::move(root)); });
  } catch (const InputError& fault) {
    throw with_plugin_advice(fault);
  }
}

StudyFile design_study(const StudyOptions& options) {
  StudyFile study = load_study_file(options.file, options.assignments);
  check_redo_names(study, options.redo);
  InputReader reader(/*dev_only=*/true);
  match_sizes(study, reader);
  return study;
}

StudyPlan plan_study(const StudyFile& study, const StudyPlan& trials, const StudyOptions& options) {
  StudyPlan plan;
  InputReader reader(options.dev_only);
  for (size_t index = 0; index < study.systems.size(); ++index) {
    plan.systems.push_back(
        plan_system(study, study.systems[index], trials.systems[index], reader, options));
  }
  plan.length_groups = study.length_groups;
  plan.notes = notes_on_equal_systems(plan.systems);
  plan.notes.insert(plan.notes.begin(), study.notes.begin(), study.notes.end());
  plan.notes.insert(plan.notes.end(), trials.notes.begin(), trials.notes.end());
  for (const std::string& note : plan.notes) log::warn("{}", note);
  plan.notes.insert(plan.notes.end(), study.matches.begin(), study.matches.end());

  check_lineage(plan);
  for (PlannedSystem& system : plan.systems) {
    for (StudyRun& run : system.runs) {
      naming_system(system.name, [&] {
        if (!run.redo && !run.awaits_tuning) inspect_run_folder(run, reader, options);
        check_outside_start(run);
      });
      if (run.state != StudyRun::State::finished) continue;
      for (const std::string& warning : run.status.warnings) log::warn("{}: {}", run.dir, warning);
    }
  }
  pass_on_staleness(plan);
  return plan;
}

void notice_result(StudyRun& run, const StudyOptions& options) {
  if (run.awaits_tuning || notice_divergence(run)) return;
  InputReader reader(options.dev_only);
  if (result_time(run) != run.result_time) inspect_run_folder(run, reader, options);
}

void notice_changed_data(StudyPlan& plan, const StudyOptions& options) {
  InputReader reader(options.dev_only);
  for (PlannedSystem& system : plan.systems) {
    try {
      for (StudyRun& run : system.runs) {
        if (run.state != StudyRun::State::finished) continue;
        inspect_run_folder(run, reader, options);
        if (run.status.kind == RunStatus::Kind::finished || run.state == StudyRun::State::stale)
          continue;
        run.state = StudyRun::State::failed;
        run.bad_input = true;
        run.cause = "a test set or its folder changed while the study ran; start the study again";
      }
    } catch (const InputError& fault) {
      plan.notes.push_back(
          fmt::format("The data of {} can no longer be read, so it is not known "
                      "whether it changed between runs: {}",
                      system.name, fault.what()));
    }
  }
  pass_on_staleness(plan);
}

std::vector<SystemConfig> load_each_config(const std::filesystem::path& file,
                                           const std::vector<std::string>& assignments) {
  const config::Node written = config::parse_file(file);
  if (!config::is_study(written)) {
    config::Layers layers = config::map_layers(written);
    if (!assignments.empty()) layers.push_back(config::set_layer(assignments));
    return {{"", load_run_config(layers)}};
  }
  std::vector<SystemConfig> configs;
  const StudyFile study = load_study_file(file, assignments);
  for (const StudySystem& system : study.systems) {
    for (size_t dataset = 0; dataset < study.datasets.size(); ++dataset) {
      const std::string& name = study.datasets[dataset].name;
      configs.push_back(
          {name.empty() ? system.name : system.name + "/" + name, naming_system(system.name, [&] {
             return load_run_config(study.layers_of(system, dataset));
           })});
    }
  }
  return configs;
}

RunOptions study_run_options(const StudyOptions& options) {
  return {.runtime = options.runtime,
          .dev_only = options.dev_only,
          .accept_plugins = options.accept_plugins};
}

}  // namespace attnlab
