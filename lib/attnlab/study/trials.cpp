#include <attnlab/base/hash.h>
#include <attnlab/config/values.h>
#include <attnlab/findings/evidence.h>
#include <attnlab/findings/metric_names.h>
#include <attnlab/report/text.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/ladder.h>
#include <attnlab/study/results.h>
#include <attnlab/study/trials.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace attnlab {
namespace {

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

StudyRun plan_trial(const StudyFile& study, const StudySystem& system, const Tune& tune,
                    const config::Node& values, size_t dataset, const config::Node& halving = {}) {
  config::Layers layers = study.layers_of(system, dataset);
  layers.insert(layers.begin() + static_cast<std::ptrdiff_t>(system.written_layers),
                tune.shortcuts);
  layers.push_back(halving);
  layers.push_back(config::dotted_layer(values));
  layers.push_back(config::set_layer({fmt::format("train.seed={}", tune.seed)}));
  const std::string& name = study.datasets[dataset].name;
  StudyRun run{{.dir = fmt::format("{}/{}/{}{}", system.name, trials_folder,
                                   name.empty() ? "" : name + "/", trial_name(values)),
                .hash = {},
                .is_trial = true},
               {},
               dataset,
               load_run_config(layers)};
  const Settings& settings = *run.config.settings;
  if (metrics::scores_links(settings.evaluate.metrics.front()) && !settings.data.has_links("dev")) {
    throw InputError(tune.where, "tuning by aer needs gold links on dev");
  }
  for (const config::Axis& axis : tune.space) {
    const std::string& metric = settings.evaluate.metrics.front();
    const bool smooths = axis.key == "train.label_smoothing" && metric != "accuracy";
    const bool cuts = config::is_within(axis.key, "vocab") && metric != "bits_per_byte";
    if (!metrics::is_forced(metric) || (!smooths && !cuts)) continue;
    throw InputError(tune.where, fmt::format("{} cannot be tuned by {}, which is not comparable "
                                             "across its values; put another metric first",
                                             axis.key, metric));
  }
  return run;
}

/// One trial's runs, on each data set.
std::span<const StudyRun> runs_of_trial(const PlannedSystem& system, size_t trial) {
  const size_t datasets = system.trials.size() / system.trial_values.size();
  return std::span(system.trials).subspan(trial * datasets, datasets);
}

bool has_diverged(std::span<const StudyRun> runs) {
  return std::ranges::count(runs, RunState::diverged, &StudyRun::state) > 0;
}

findings::TrialResult summarize_trial(std::span<const StudyRun> runs, const std::string& metric) {
  findings::TrialResult trial{.values = {}, .status = "finished"};
  for (const StudyRun& run : runs) {
    if (run.state != RunState::finished) {
      trial.status = std::ranges::any_of(runs, &StudyRun::is_hopeless) ? "stopped"
                     : has_diverged(runs)                              ? "diverged"
                                                                       : status_name(run.state);
      continue;
    }
    const auto& scores = run.result.scores.at("dev").metrics;
    if (!scores.contains(metric)) {
      throw InputError(
          fmt::format("{} has no {} on dev, which tuning chooses by", run.dir(), metric));
    }
    trial.dev += scores.at(metric).value / static_cast<double>(runs.size());
    trial.train_seconds += run.result.train_seconds;
  }
  return trial;
}

/// The trial's run that keeps a system from its winner, if any. A fault outweighs one that is to
/// come.
const StudyRun* holding_back(const PlannedSystem& system) {
  const StudyRun* found = nullptr;
  for (size_t trial = 0; trial < system.trial_values.size(); ++trial) {
    if (has_diverged(runs_of_trial(system, trial))) continue;
    for (const StudyRun& run : runs_of_trial(system, trial)) {
      if (run.state > RunState::finished) return &run;
      if (!run.has_ended()) found = &run;
    }
  }
  return found;
}

std::optional<size_t> best_of(const PlannedSystem& system, const findings::Tuning& tuning) {
  std::vector<std::optional<config::TrialScore>> scores(tuning.trials.size());
  for (size_t index = 0; index < scores.size(); ++index) {
    if (tuning.trials[index].status != "finished") continue;
    config::TrialScore& score = scores[index].emplace(config::TrialScore{tuning.trials[index].dev});
    for (const StudyRun& run : runs_of_trial(system, index)) score.loss += run.result.dev_loss;
  }
  return config::best_trial(scores, findings::lower_is_better(tuning.metric));
}

}  // namespace

void add_trials(const StudyFile& study, PlannedSystem& system) {
  const Tune tune = system.design.tune.value_or(Tune());
  if (tune.is_ladder()) {
    // The plan points to them.
    system.trials.reserve(tune.rungs() * study.datasets.size());
    return;
  }
  system.trial_values =
      config::draw_trials(typed_space(tune, system.design.layers), tune.trials, tune.seed);
  const size_t count = system.trial_values.size();
  if (tune.trials > count) {
    throw InputError(tune.where, fmt::format("tune asks for {} trials, but its space has only {}",
                                             *tune.trials, count));
  }
  if (count * study.datasets.size() * study.systems.size() > most_study_runs) {
    throw InputError(tune.where, fmt::format("over the limit of {} runs", most_study_runs));
  }
  for (const config::Node& values : system.trial_values) {
    for (size_t dataset = 0; dataset < study.datasets.size(); ++dataset) {
      system.trials.push_back(plan_trial(study, system.design, tune, values, dataset));
    }
  }
}

bool climb_ladder(StudyPlan& plan, PlannedSystem& system, InputReader& reader) {
  const Tune tune = system.design.tune.value_or(Tune());
  if (!tune.is_ladder() || system.trial_values.size() == tune.rungs() ||
      holding_back(system) != nullptr)
    return false;
  const auto settled = [&](size_t dataset) {
    const RunConfig& config = system.runs[dataset].config;
    return reader.settle(config, plan.recipes.kept_for(system.design.name, config, reader));
  };
  std::vector<double> rates;
  rates.reserve(system.trial_values.size());
  for (const config::Node& values : system.trial_values)
    rates.push_back(config::parse_number(values.children.front().text).value_or(0));
  const auto best = rates.empty() ? std::nullopt : best_of(system, tuning_of(system));
  const std::optional<double> rate =
      rates.empty() ? settled(0).settings->train.optimizer.rate : next_rate(rates, best);
  if (!rate) return false;

  config::Node values{.children = {config::to_node(*rate)}};
  values.children.front().key = rate_key;
  std::vector<StudyRun> runs;
  for (size_t dataset = 0; dataset < plan.file.datasets.size(); ++dataset) {
    const config::Node halving =
        tune.shortcuts.children.empty() ? halving_layer(settled(dataset)) : config::Node();
    StudyRun& run =
        runs.emplace_back(plan_trial(plan.file, system.design, tune, values, dataset, halving));
    run.folder = {plan.options.out / run.dir()};
    if (system.ignores_folder) run.state = RunState::waiting;
    if (!best) continue;
    const std::filesystem::path log = runs_of_trial(system, *best)[dataset].folder.metrics();
    if (exists(log)) run.ceiling = ceiling_under(findings::read_training_log(log));
  }
  system.trial_values.push_back(values);
  for (StudyRun& run : runs) {
    const auto first_final = std::ranges::find_if(
        plan.all, [](const auto& job) { return !job.second->wanted.is_trial; });
    plan.all.emplace(first_final, &system, &system.trials.emplace_back(std::move(run)));
  }
  for (size_t dataset = 0; best && dataset < runs.size(); ++dataset)
    keep_decoding(system, dataset, RunConfig(runs_of_trial(system, *best)[dataset].config));
  return true;
}

std::string keep_decoding(PlannedSystem& system, size_t dataset, const RunConfig& scored) {
  std::set<std::string> changes;
  for (size_t index = 0; index < system.trials.size(); ++index) {
    StudyRun& run = system.trials[index];
    if (run.dataset != dataset) continue;
    config::Node tree = run.config.resolved.tree;
    tree.make("decode").children = scored.resolved.tree.find("decode")->children;
    const config::Node& values =
        system.trial_values[index * system.trial_values.size() / system.trials.size()];
    const RunConfig kept = load_run_config({tree, config::dotted_layer(values)});
    for (const auto& [key, before, now] :
         config::differences(kept.resolved.tree, run.config.resolved.tree)) {
      const auto is_given = [&key = key](const RunConfig& side) {
        return side.resolved.tree.find(key) != nullptr && !side.resolved.tree.find(key)->is_default;
      };
      if (is_given(kept) || is_given(run.config))
        changes.insert(key + "=" + (before == "unset" ? "null" : before));
    }
    if (!changes.empty()) run.config = kept;
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

findings::Tuning tuning_of(const PlannedSystem& system) {
  if (!system.design.tune || system.trials.empty()) return {};
  findings::Tuning tuning{.metric = leading_metric(system.trials),
                          .seed = system.design.tune->seed};
  if (system.design.tune->is_ladder()) tuning.ladder_limit = system.design.tune->rungs();
  for (const auto& [key, value] : config::leaves(system.design.tune->shortcuts))
    tuning.shortcuts[key] = spelling_of(*value);
  for (size_t index = 0; index < system.trial_values.size(); ++index) {
    findings::TrialResult& trial =
        tuning.trials.emplace_back(summarize_trial(runs_of_trial(system, index), tuning.metric));
    for (const config::Node& value : system.trial_values[index].children)
      trial.values[value.key] = spelling_of(value);
  }
  if (system.winner) {
    tuning.winner = tuning.trials[*system.winner].values;
    tuning.edges = config::keys_at_edge(system.trial_values, *system.winner);
  }
  return tuning;
}

void conclude_tuning(const StudyPlan& plan, PlannedSystem& system) {
  const StudyRun* const blocker = holding_back(system);
  if (blocker != nullptr && !blocker->has_ended()) return;
  if (blocker == nullptr) system.winner = best_of(system, tuning_of(system));
  for (StudyRun& run : system.runs) {
    if (system.winner) {
      run.settled = run.config =
          plan.tuned_config(system, run, system.trial_values[*system.winner]);
      run.state = RunState::pending;
    } else if (blocker != nullptr) {
      run.state = blocker->state;
      run.cause = fmt::format("the trial {}: {}", blocker->dir(), blocker->cause);
    } else {
      run.state = RunState::failed;
      const auto first = std::ranges::find(system.trials, RunState::diverged, &StudyRun::state);
      run.cause = fmt::format("every trial diverged, as {} did: {}", first->dir(), first->cause);
    }
  }
}

void discard_trial_weights(const StudyPlan& plan) {
  std::set<std::string> wanted;
  for (const auto& [system, run] : plan.all) {
    if (!run->has_ended()) wanted.insert(run->wanted.hash);
  }
  for (const auto& [system, run] : plan.all) {
    const RunFolder& folder = run->folder;
    const bool is_done = run->state == RunState::finished || run->state == RunState::diverged;
    if (!run->wanted.is_trial || !is_done || wanted.contains(run->wanted.hash)) continue;
    const bool keeps_model = run->config.settings->data.has_links("dev");
    if ((keeps_model || !exists(folder.model())) && !exists(folder.checkpoints())) continue;
    const FileLock lock(folder.lock(), std::chrono::seconds(1));
    if (!lock.held()) continue;
    // In the other order, a model would be rebuilt from its checkpoint.
    std::filesystem::remove_all(folder.checkpoints());
    if (!keeps_model) std::filesystem::remove(folder.model());
  }
}

}  // namespace attnlab
