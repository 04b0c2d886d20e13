#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/config/values.h>
#include <attnlab/findings/metric_names.h>
#include <attnlab/report/text.h>
#include <attnlab/run/inputs.h>
#include <attnlab/run/output_cap.h>
#include <attnlab/run/saved_model.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/results.h>
#include <attnlab/study/runner.h>
#include <attnlab/study/trials.h>
#include <attnlab/train/updater.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace attnlab {
namespace {

using TrialState = StudyRun::State;

/// Numbers are spelled in one way, so that `1e-3` and `0.001` are one trial.
std::string spelling_of(const config::Node& value) {
  if (value.kind != config::Node::Kind::scalar) return config::to_flow(value);
  const std::optional<double> number = config::parse_number(value.text);
  return number ? fmt::format("{}", *number) : value.text;
}

/// Such as "lr=0.002,dropout=0.1".
std::string trial_name(const config::Node& trial) {
  std::vector<std::string> parts;
  parts.reserve(trial.children.size());
  for (const config::Node& value : trial.children) {
    parts.push_back(value.key.substr(value.key.rfind('.') + 1) + "=" + spelling_of(value));
  }
  const std::string name = fmt::format("{}", fmt::join(parts, ","));
  const bool is_plain = name.size() <= 100 && name.find_first_of("/\\{[\"") == std::string::npos;
  return is_plain ? report::plain_line(name) : sha256(name).substr(0, 16);
}

/// A range between whole numbers gives only those if its key refuses a fraction.
config::Space typed_space(const Tune& tune, const config::Layers& layers) {
  config::Space space = tune.space;
  for (config::Axis& axis : space) {
    const auto low = config::parse_integer(axis.values.front().text);
    if (axis.kind == config::Axis::Kind::list || !low) continue;
    config::Layers halfway = layers;
    halfway.push_back(config::set_layer({fmt::format("{}={}.5", axis.key, *low)}));
    try {
      load_run_config(halfway);
    } catch (const InputError&) {
      axis.whole = config::parse_integer(axis.values.back().text).has_value();
    }
  }
  return space;
}

class TrialPlanner {
 public:
  TrialPlanner(const StudyFile& study, const StudySystem& system, const StudyOptions& options)
      : study_(study), system_(system), options_(options), redo_(is_redone(system, options)) {}

  PlannedSystem plan(std::vector<std::string>& notes) const {
    const Tune& tune = *system_.tune;
    PlannedSystem planned{system_.name, ""};
    planned.trials = config::draw_trials(typed_space(tune, system_.layers), tune.trials, tune.seed);
    if (tune.trials > planned.trials.size()) {
      throw InputError(tune.where, fmt::format("tune asks for {} trials, but its space has only {}",
                                               *tune.trials, planned.trials.size()));
    }
    if (planned.trials.size() * study_.datasets.size() * study_.systems.size() > most_study_runs) {
      throw InputError(tune.where, fmt::format("over the limit of {} runs", most_study_runs));
    }
    std::vector<Assignments> decodings;
    decodings.reserve(study_.datasets.size());
    for (size_t dataset = 0; dataset < study_.datasets.size(); ++dataset) {
      decodings.push_back(earlier_decoding(planned.trials, dataset));
    }
    for (const config::Node& trial : planned.trials) {
      for (size_t dataset = 0; dataset < decodings.size(); ++dataset) {
        planned.runs.push_back(plan_trial(trial, dataset, decodings[dataset]));
      }
    }
    const auto changed =
        std::ranges::find_if(decodings, [](const auto& one) { return !one.empty(); });
    if (changed != decodings.end()) {
      notes.push_back(
          fmt::format("The trials of {} stay scored under the earlier {}. --redo tunes "
                      "a system afresh.",
                      system_.name, fmt::join(*changed, ", ")));
    }
    return planned;
  }

 private:
  using Assignments = std::vector<std::string>;

  /// Trials keep no weights to translate with again, so all of them keep the `decode` under which
  /// the first was scored. These assignments bring it back.
  Assignments earlier_decoding(const std::vector<config::Node>& trials, size_t dataset) const {
    for (const config::Node& trial : trials) {
      const RunFolder folder{options_.out / dir_of(trial, dataset)};
      if (redo_ || !std::filesystem::exists(folder.result())) continue;
      RunConfig saved;
      try {
        saved = load_run_config({config::parse_yaml(saved_config_text(folder), "", folder.path)});
      } catch (const InputError&) {
        continue;  // Looking at the folder names the fault.
      }
      const SearchSettings& search = saved.settings->decode;
      const RunConfig now = with_cap(plan_trial(trial, dataset, {}).config,
                                     {search.max_length_ratio, search.max_length_extra});
      Assignments assignments;
      for (const auto& change : config::differences(*saved.resolved.tree.find("decode"),
                                                    *now.resolved.tree.find("decode"))) {
        assignments.push_back(fmt::format("decode.{}={}", change.path,
                                          change.before == "unset" ? "null" : change.before));
      }
      return assignments;
    }
    return {};
  }

  std::string dir_of(const config::Node& trial, size_t dataset) const {
    const std::string& name = study_.datasets[dataset].name;
    return fmt::format("{}/{}/{}{}", system_.name, trials_folder, name.empty() ? "" : name + "/",
                       trial_name(trial));
  }

  StudyRun plan_trial(const config::Node& trial, size_t dataset,
                      const Assignments& decoding) const {
    config::Layers layers = study_.layers_of(system_, dataset);
    layers.insert(layers.begin() + static_cast<std::ptrdiff_t>(system_.written_layers),
                  system_.tune->shortcuts);
    // A key is unset in an earlier layer than the values under which it may have no effect.
    for (const bool unsets : {true, false}) {
      Assignments part = decoding;
      std::erase_if(part, [&](const std::string& one) { return one.ends_with("=null") != unsets; });
      if (!part.empty()) layers.push_back(config::set_layer(part));
    }
    layers.push_back(config::dotted_layer(trial));
    layers.push_back(config::set_layer({fmt::format("train.seed={}", system_.tune->seed)}));
    StudyRun run = study_run(load_run_config(layers), dir_of(trial, dataset), options_.out);
    const Settings& settings = *run.config.settings;
    if (metrics::scores_links(settings.evaluate.metrics.front()) &&
        !settings.data.has_links("dev")) {
      throw InputError(system_.tune->where, "tuning by aer needs gold links on dev");
    }
    run.dataset = study_.datasets[dataset].name;
    run.is_trial = true;
    run.redo = redo_;
    return run;
  }

  const StudyFile& study_;
  const StudySystem& system_;
  const StudyOptions& options_;
  bool redo_;
};

/// Its first line is the hash of the training that diverged.
std::filesystem::path divergence_file(const StudyRun& run) {
  return run.folder.path / "diverged.txt";
}

/// Weights stay for as long as a pending trial can share them. If dev has gold links the model
/// stays for good: any change to `evaluate` scores dev again, and its AER is read from the model.
void discard_trial_weights(StudyPlan& trials) {
  std::set<std::string> wanted;
  for (const StudyRun* run : trials.runs()) {
    if (run->state == TrialState::pending) wanted.insert(run->training);
  }
  for (const StudyRun* run : trials.runs()) {
    const RunFolder& folder = run->folder;
    const bool has_ended = run->state == TrialState::finished || run->diverged;
    if (!has_ended || wanted.contains(run->training)) continue;
    const bool keeps_model = run->config.settings->data.has_links("dev");
    if ((keeps_model || !std::filesystem::exists(folder.model())) &&
        !std::filesystem::exists(folder.checkpoints())) {
      continue;
    }
    const FileLock lock(folder.lock(), std::chrono::seconds(1));
    if (!lock.held()) continue;
    // In the other order, a model would be rebuilt from its checkpoint.
    std::filesystem::remove_all(folder.checkpoints());
    if (!keeps_model) std::filesystem::remove(folder.model());
  }
}

/// `runs` are one trial's, on each data set.
findings::TrialResult summarize_trial(std::span<const StudyRun> runs, const std::string& metric,
                                      TuningOutcome& outcome) {
  findings::TrialResult trial{.values = {}, .status = "finished"};
  const bool diverged = std::ranges::any_of(runs, &StudyRun::diverged);
  for (const StudyRun& run : runs) {
    if (run.state == TrialState::finished) {
      const auto& scores = run.result.scores.at("dev").metrics;
      if (!scores.contains(metric)) {
        throw InputError(
            fmt::format("{} has no {} on dev, which tuning chooses by", run.dir, metric));
      }
      trial.dev += scores.at(metric).value / static_cast<double>(runs.size());
      trial.train_seconds += run.result.train_seconds;
    } else if (!diverged) {
      trial.status = status_name(run.state);
      // A fault outweighs a trial that is yet to come.
      if (!outcome.cause.empty()) continue;
      outcome.state = run.state;
      outcome.bad_input = run.bad_input;
      if (!run.cause.empty()) outcome.cause = fmt::format("the trial {}: {}", run.dir, run.cause);
    }
  }
  if (diverged) trial.status = "diverged";
  return trial;
}

}  // namespace

StudyPlan plan_trials(const StudyFile& study, const StudyOptions& options) {
  StudyPlan plan;
  for (const StudySystem& system : study.systems) {
    plan.systems.push_back(naming_system(system.name, [&] {
      return system.tune ? TrialPlanner(study, system, options).plan(plan.notes)
                         : PlannedSystem{system.name, ""};
    }));
  }
  InputReader reader(/*dev_only=*/true);
  for (PlannedSystem& system : plan.systems) {
    for (StudyRun& run : system.runs) {
      if (run.redo || notice_divergence(run)) continue;
      naming_system(system.name, [&] { inspect_run_folder(run, reader, options); });
    }
  }
  return plan;
}

void run_trials(StudyPlan& trials, const StudyOptions& options) {
  StudyOptions on_dev = options;
  on_dev.dev_only = true;
  if (!options.dev_only) on_dev.worker_command.emplace_back("--dev-only");
  const auto tidy = [&] {
    const StudyLock lock(trials, on_dev);
    discard_trial_weights(trials);
  };
  if (std::ranges::count(trials.runs(), TrialState::pending, &StudyRun::state) > 0) {
    run_pending(trials, on_dev, tidy);
  }
  tidy();
}

bool concede_trial(StudyRun& run, const std::string& cause) {
  if (!run.is_trial || cause.find(Diverged::phrase) == std::string::npos) return false;
  write_file(divergence_file(run), fmt::format("{}\n{}\n", sha256(run.training), cause));
  log::info("{} diverged, and so it loses", run.dir);
  return notice_divergence(run);
}

bool notice_divergence(StudyRun& run) {
  run.diverged = run.is_trial && std::filesystem::exists(divergence_file(run)) &&
                 read_file(divergence_file(run)).starts_with(sha256(run.training));
  if (run.diverged) run.state = TrialState::failed;
  return run.diverged;
}

TuningOutcome tuning_outcome(const Tune& tune, const PlannedSystem& trials) {
  const std::string metric = trials.runs.front().config.settings->evaluate.metrics.front();
  TuningOutcome outcome{{.metric = metric, .seed = tune.seed}};
  findings::Tuning& summary = outcome.summary;
  for (const auto& [key, value] : config::leaves(tune.shortcuts)) {
    summary.shortcuts[key] = spelling_of(*value);
  }
  const size_t datasets = trials.runs.size() / trials.trials.size();
  std::vector<std::optional<double>> scores;
  std::vector<double> losses(trials.trials.size());
  for (size_t index = 0; index < trials.trials.size(); ++index) {
    const auto runs = std::span(trials.runs).subspan(index * datasets, datasets);
    findings::TrialResult& trial =
        summary.trials.emplace_back(summarize_trial(runs, metric, outcome));
    for (const config::Node& value : trials.trials[index].children) {
      trial.values[value.key] = spelling_of(value);
    }
    for (const StudyRun& run : runs) losses[index] += run.result.dev_loss;
    scores.push_back(trial.status == "finished" ? std::optional(trial.dev) : std::nullopt);
  }
  if (outcome.state != TrialState::finished) return outcome;
  if (auto best = config::best_trial(scores, findings::lower_is_better(metric))) {
    // Cheap trials may all score 0, and good ones 100.
    for (size_t index = 0; index < scores.size(); ++index) {
      if (scores[index] == scores[*best] && losses[index] < losses[*best]) best = index;
    }
    outcome.winner = trials.trials[*best];
    summary.winner = summary.trials[*best].values;
    summary.edges = config::keys_at_edge(trials.trials, *best);
  } else {
    outcome.state = TrialState::failed;
    outcome.cause = "every trial diverged";
  }
  return outcome;
}

}  // namespace attnlab
