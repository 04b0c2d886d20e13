#include <attnlab/base/counted.h>
#include <attnlab/corpus/parallel_text.h>
#include <attnlab/report/archive.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/results.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace attnlab {
namespace {

/// The sets that a run's config names. Its folder may hold the scores of more.
std::vector<std::string> shown_sets(const StudyRun& run, bool dev_only) {
  const std::vector<std::string>& tests = run.config.settings->data.test_sets;
  return dev_only || tests.empty() ? std::vector<std::string>{"dev"} : tests;
}

report::Run reported_run(const StudyRun& run, bool dev_only) {
  RunResult result = run.result;
  const std::vector<std::string> shown = shown_sets(run, dev_only);
  std::erase_if(result.scores, [&](const auto& set) {
    return set.first != "dev" && std::ranges::count(shown, set.first) == 0;
  });
  std::map<std::string, report::SetResult> sets;
  for (const auto& [name, scores] : result.scores) {
    const auto hash = result.provenance.sets.find(name);
    sets[report::set_name(run.dataset, name)] = {
        .scores = scores_by_metric(scores),
        .text_hash = hash == result.provenance.sets.end() ? "" : hash->second,
        .capped = scores.capped,
        .alignment = scores.alignment};
  }
  const Provenance& origin = result.provenance;
  const std::string hardware =
      fmt::format("{}, {}, {}", origin.processor, origin.device, origin.precision);
  return {.seed = run.seed,
          .dir = run.dir,
          .parameters = result.parameters,
          .updates = result.updates,
          .target_tokens = result.target_tokens,
          .stopped_early = result.stopped_early,
          .train_seconds = result.train_seconds,
          .dev_perplexity = result.dev_perplexity,
          .sets = sets,
          .fused = result.fused,
          .machine = fmt::format("{}, {}{}, build {}", hardware, counted(origin.threads, "thread"),
                                 origin.ranks == 1 ? "" : fmt::format(" x {} ranks", origin.ranks),
                                 origin.build),
          .record = to_json(result),
          .hardware = hardware,
          .dataset = run.dataset,
          .training_lengths = run.lengths};
}

/// A library that was edited since may no longer compute what these runs did.
void note_other_builds(const StudyPlan& plan, std::vector<std::string>& notes) {
  std::vector<std::string> names;
  for (const PlannedSystem& system : plan.systems) {
    const bool differs = std::ranges::any_of(system.runs, [](const StudyRun& run) {
      return run.state == StudyRun::State::finished && run.result.provenance.build != build_id();
    });
    if (differs) names.push_back(system.name);
  }
  if (names.empty()) return;
  notes.push_back(
      fmt::format("Trained by another build of attnlab than this one, {}: {}. --redo trains a "
                  "system afresh.",
                  build_id(), fmt::join(names, ", ")));
}

void add_new(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// The data sets, the metrics and the sets of the table. A set that every data set has, under one
/// name, is followed by its mean.
void add_columns(const StudyPlan& plan, bool dev_only, report::Results& results) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::string>> datasets_with;
  results.metrics.clear();
  for (const PlannedSystem& system : plan.systems) {
    for (const StudyRun& run : system.runs) {
      if (!run.dataset.empty()) add_new(results.datasets, run.dataset);
      for (const auto& metric : run.config.settings->evaluate.metrics)
        add_new(results.metrics, metric);
      for (const std::string& set : shown_sets(run, dev_only)) {
        add_new(names, set);
        add_new(datasets_with[set], run.dataset);
      }
    }
  }
  for (const std::string& set : names) {
    std::vector<std::string>& datasets = datasets_with[set];
    if (datasets.size() > 1 && datasets.size() == results.datasets.size()) {
      datasets.emplace_back(report::mean_dataset);
    }
    for (const std::string& dataset : datasets)
      results.sets.push_back(report::set_name(dataset, set));
  }
}

/// Those in which a run on a later data set differs from its system's first.
report::Settings own_settings(const StudyRun& run, const PlannedSystem& system) {
  report::Settings settings;
  for (const auto& change :
       config::differences(system.runs.front().config.resolved.tree, run.config.resolved.tree)) {
    if (change.path == "train.seed") continue;
    settings[change.path] =
        run.config.resolved.tree.find(change.path) == nullptr ? "" : change.after;
  }
  return settings;
}

}  // namespace

std::string status_name(StudyRun::State state) {
  constexpr std::array names{"pending", "finished", "failed", "stale"};
  return names.at(static_cast<size_t>(state));
}

std::map<std::string, report::Score> scores_by_metric(const SetScores& scores) {
  std::map<std::string, report::Score> all{{"bleu", {scores.bleu, scores.bleu_signature}},
                                           {"chrf", {scores.chrf, scores.chrf_signature}}};
  for (const auto& [metric, score] : scores.others) all[metric] = {score.value, score.signature};
  return all;
}

void archive_study_sets(const StudyPlan& plan, const StudyOptions& options) {
  std::set<std::string> archived;
  for (const PlannedSystem& system : plan.systems) {
    for (const StudyRun& run : system.runs) {
      if (!archived.insert(config::to_flow(*run.config.resolved.tree.find("data"))).second)
        continue;
      const corpus::DataSettings& data = run.config.settings->data;
      for (const std::string& set : shown_sets(run, options.dev_only)) {
        const corpus::ParallelText text = naming_system(system.name, [&] {
          return set == "dev" ? corpus::load_dev(data) : corpus::load_test(data, set);
        });
        report::archive_text({text.sources, text.references, text.links}, text.hash, options.out);
      }
    }
  }
}

report::Results study_results(const StudyPlan& plan, bool dev_only) {
  report::Results results;
  results.length_groups = plan.length_groups;
  results.notes = plan.failed_checks;
  results.notes.insert(results.notes.end(), plan.notes.begin(), plan.notes.end());
  note_other_builds(plan, results.notes);
  add_columns(plan, dev_only, results);
  for (const PlannedSystem& planned : plan.systems) {
    report::System system{planned.name, planned.baseline};
    system.tuning = planned.tuning;
    for (const auto& [key, value] : config::leaves(planned.runs.front().config.resolved.tree)) {
      if (key == "train.seed") continue;
      system.settings[key] = config::to_flow(*value);
      if (value->where.file.empty()) system.defaults.insert(key);
    }
    for (const StudyRun& run : planned.runs) {
      if (run.state == StudyRun::State::finished) {
        system.runs.push_back(reported_run(run, dev_only));
        system.runs.back().settings = own_settings(run, planned);
        for (const std::string& warning : run.status.warnings) {
          results.notes.push_back(fmt::format("{}: {}", run.dir, warning));
        }
      } else {
        system.gaps.push_back({run.seed, run.dir, status_name(run.state), run.cause, run.dataset});
      }
    }
    results.systems.push_back(std::move(system));
  }
  return results;
}

}  // namespace attnlab
