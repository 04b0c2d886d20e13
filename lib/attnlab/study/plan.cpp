#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/run/fine_tuning.h>
#include <attnlab/run/identity.h>
#include <attnlab/run/inputs.h>
#include <attnlab/setup/plugins.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/kinship.h>
#include <attnlab/study/plan.h>
#include <attnlab/study/study_file.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>

namespace attnlab {
namespace {

StudyRun plan_run(const StudySystem& system, std::optional<int64_t> seed, const StudyFile& study,
                  const std::filesystem::path& out) {
  config::Layers layers = system.layers;
  if (seed) layers.push_back(config::set_layer({fmt::format("train.seed={}", *seed)}));
  StudyRun run;
  naming_system(system.name, [&] {
    run.parent = resolve_start(layers, study.systems, seed, out);
    run.config = load_run_config(layers);
  });
  run.seed = static_cast<int64_t>(run.config.settings->train.seed);
  run.dir = run_dir(system.name, run.seed);
  run.folder = {out / run.dir};
  run.training = training_key(run.config);
  return run;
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

std::string run_dir(const std::string& system, int64_t seed) {
  return fmt::format("{}/seed-{}", system, seed);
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

StudyPlan plan_study(const StudyOptions& options) {
  const StudyFile study = load_study_file(options.file, options.assignments);
  check_redo_names(study, options.redo);

  StudyPlan plan;
  for (const StudySystem& system : study.systems) {
    PlannedSystem planned{system.name, system.baseline};
    for (const int64_t seed : study.seeds)
      planned.runs.push_back(plan_run(system, seed, study, options.out));
    if (study.seeds.empty())
      planned.runs.push_back(plan_run(system, std::nullopt, study, options.out));
    const bool redo = std::ranges::any_of(
        options.redo, [&](const std::string& name) { return is_named(system, name); });
    for (StudyRun& run : planned.runs) run.redo = redo;
    plan.systems.push_back(std::move(planned));
  }
  plan.notes = notes_on_equal_systems(plan.systems);
  plan.notes.insert(plan.notes.begin(), study.notes.begin(), study.notes.end());
  for (const std::string& note : plan.notes) log::warn("{}", note);

  check_lineage(plan);
  InputReader reader(options.dev_only);
  for (PlannedSystem& system : plan.systems) {
    for (StudyRun& run : system.runs) {
      naming_system(system.name, [&] {
        if (!run.redo) inspect_run_folder(run, reader, options);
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
  for (const StudySystem& system : load_study_file(file, assignments).systems) {
    configs.push_back(
        {system.name, naming_system(system.name, [&] { return load_run_config(system.layers); })});
  }
  return configs;
}

RunOptions study_run_options(const StudyOptions& options) {
  return {.runtime = options.runtime,
          .dev_only = options.dev_only,
          .accept_plugins = options.accept_plugins};
}

}  // namespace attnlab
