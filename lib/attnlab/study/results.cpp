#include <attnlab/corpus/parallel_text.h>
#include <attnlab/findings/archive.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/results.h>
#include <attnlab/study/trials.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace attnlab {
namespace {

/// A library that was edited since may no longer compute what these runs did.
void note_other_builds(const StudyPlan& plan, std::vector<std::string>& notes) {
  std::vector<std::string> names;
  for (const PlannedSystem& system : plan.systems) {
    const bool differs = std::ranges::any_of(system.runs, [](const StudyRun& run) {
      return run.state == RunState::finished && run.result.provenance.build != build_id();
    });
    if (differs) names.push_back(system.design.name);
  }
  if (names.empty()) return;
  notes.push_back(
      fmt::format("Trained by another build of attnlab than this one, {}: {}. --redo trains a "
                  "system afresh.",
                  build_id(), fmt::join(names, ", ")));
}

void note_kept_defaults(const StudyPlan& plan, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> systems;
  for (const PlannedSystem& system : plan.systems) {
    const config::Node& kept = system.runs.front().kept;
    if (!kept.children.empty()) systems[config::to_flow(kept)].push_back(system.design.name);
  }
  for (const auto& [kept, names] : systems) {
    notes.push_back(fmt::format("{} {}: {}.", fmt::join(names, ", "),
                                names.size() == 1 ? "keeps the defaults that it was begun with"
                                                  : "keep the defaults that they were begun with",
                                kept));
  }
}

void note_missing_losses(const findings::StudyState& state, std::vector<std::string>& notes) {
  const auto lacks_loss = [](const findings::Run& run) {
    return !run.result.scores.at("dev").metrics.contains("loss");
  };
  std::vector<std::string> names;
  for (const findings::System& system : state.systems) {
    if (std::ranges::any_of(system.runs, lacks_loss)) names.push_back(system.name);
  }
  if (names.empty() || std::ranges::count(state.metrics, "loss") == 0) return;
  notes.push_back(fmt::format(
      "Finished before sets had a loss: {}. Add loss to evaluate.metrics to measure it.",
      fmt::join(names, ", ")));
}

/// Of several data sets, it takes the one that is nearest to the published config.
void note_published(const StudyPlan& plan, const PlannedSystem& system,
                    std::vector<std::string>& notes) {
  const StudyRun& nearest = *std::ranges::min_element(system.runs, {}, [](const StudyRun& run) {
    const std::optional<Published>& published = published_of(run.config);
    return published ? published->changes.size() : SIZE_MAX;
  });
  const std::optional<Published>& published = published_of(nearest.config);
  if (!published || (plan.options.dev_only && published->set != "dev")) return;
  std::vector<RunResult> results;
  for (const StudyRun& run : system.runs) {
    if (run.state == RunState::finished && run.dataset == nearest.dataset)
      results.push_back(run.result);
  }
  if (results.empty()) return;
  const std::string& dataset = plan.file.datasets[nearest.dataset].name;
  notes.push_back(fmt::format("Published, for {}{}: {}.", system.design.name,
                              dataset.empty() ? "" : " on " + dataset, published->beside(results)));
}

void add_new(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// The data sets, the metrics and the sets of the table. A set that every data set has, under one
/// name, is followed by its mean.
void add_columns(const StudyPlan& plan, bool dev_only, findings::StudyState& state) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<std::string>> datasets_with;
  const PlannedSystem& first = plan.systems.front();
  // Until a system is tuned, only its trials have seen the data.
  state.metrics = {
      leading_metric(first.winner || first.trials.empty() ? first.runs : first.trials)};
  for (const PlannedSystem& system : plan.systems) {
    for (const StudyRun& run : system.runs) {
      const std::string& dataset = plan.file.datasets[run.dataset].name;
      if (!dataset.empty()) add_new(state.datasets, dataset);
      for (const auto& metric : run.settled.settings->evaluate.metrics)
        add_new(state.metrics, metric);
      for (const std::string& set : shown_sets(run, dev_only)) {
        add_new(names, set);
        add_new(datasets_with[set], dataset);
      }
    }
  }
  const auto has_loss = [](const auto& job) {
    const auto dev = job.second->result.scores.find("dev");
    return dev != job.second->result.scores.end() && dev->second.metrics.contains("loss");
  };
  if (std::ranges::any_of(plan.all, has_loss)) add_new(state.metrics, "loss");
  for (const std::string& set : names) {
    std::vector<std::string>& datasets = datasets_with[set];
    if (datasets.size() > 1 && datasets.size() == state.datasets.size()) {
      datasets.emplace_back(findings::mean_dataset);
    }
    for (const std::string& dataset : datasets)
      state.sets.push_back(findings::set_name(dataset, set));
  }
}

/// Those in which a run on a later data set differs from its system's first.
findings::Settings own_settings(const StudyRun& run, const PlannedSystem& system) {
  findings::Settings settings;
  for (const auto& change :
       config::differences(system.runs.front().settled.resolved.tree, run.settled.resolved.tree)) {
    if (change.path == "train.seed") continue;
    settings[change.path] =
        run.settled.resolved.tree.find(change.path) == nullptr ? "" : change.after;
  }
  return settings;
}

/// Without the scores of sets that the table does not show.
RunResult shown_result(const StudyRun& run, bool dev_only) {
  RunResult result = run.result;
  const std::vector<std::string> shown = shown_sets(run, dev_only);
  std::erase_if(result.scores, [&](const auto& set) {
    return set.first != "dev" && std::ranges::count(shown, set.first) == 0;
  });
  return result;
}

}  // namespace

std::vector<std::string> shown_sets(const StudyRun& run, bool dev_only) {
  const std::vector<std::string>& tests = run.settled.settings->data.test_sets;
  return dev_only || tests.empty() ? std::vector<std::string>{"dev"} : tests;
}

std::string status_name(RunState state) {
  constexpr std::array names{"pending", "pending", "finished", "diverged",
                             "failed",  "failed",  "stale"};
  return names.at(static_cast<size_t>(state));
}

void archive_study_sets(const StudyPlan& plan, InputReader& reader) {
  std::set<std::string> read;
  std::map<std::string, findings::SetText> by_hash;
  for (const auto& job : plan.all) {
    const StudyRun& run = *job.second;
    if (run.wanted.is_trial ||
        !read.insert(config::to_flow(*run.settled.resolved.tree.find("data"))).second)
      continue;
    naming_system(job.first->design.name, [&] {
      const auto texts = reader.read(run.settled).texts;
      for (const std::string& set : shown_sets(run, plan.options.dev_only)) {
        const corpus::ParallelText& text = texts->sets.at(set);
        findings::SetText& kept =
            by_hash.try_emplace(text.hash, text.sources, text.references, text.links).first->second;
        // Running text has no figure by length.
        if (text.context == 0) kept.seen[texts->train.hash] = texts->seen_lines(set);
      }
    });
  }
  for (const auto& [hash, text] : by_hash) findings::archive_text(text, hash, plan.options.out);
}

findings::StudyState study_state(const StudyPlan& plan) {
  findings::StudyState state;
  state.length_groups = plan.file.length_groups;
  state.title = plan.file.title;
  state.notes = plan.notes;
  note_other_builds(plan, state.notes);
  note_kept_defaults(plan, state.notes);
  add_columns(plan, plan.options.dev_only, state);
  for (const PlannedSystem& planned : plan.systems) {
    note_published(plan, planned, state.notes);
    findings::System system{planned.design.name, planned.design.baseline};
    system.label = planned.design.label;
    system.tuning = tuning_of(planned);
    for (const auto& [key, value] : config::leaves(planned.runs.front().settled.resolved.tree)) {
      if (key == "train.seed") continue;
      system.settings[key] = config::to_flow(*value);
      if (value->is_default) system.defaults.insert(key);
    }
    for (const StudyRun& run : planned.runs) {
      const std::string& dataset = plan.file.datasets[run.dataset].name;
      if (run.state != RunState::finished) {
        system.missing.push_back(
            {run.seed(), run.dir(), status_name(run.state), run.cause, dataset});
        continue;
      }
      system.runs.push_back({run.seed(), run.dir(), dataset,
                             shown_result(run, plan.options.dev_only), own_settings(run, planned),
                             run.lengths, run.costs});
      for (const std::string& remark : run.remarks)
        state.notes.push_back(fmt::format("{}: {}", run.dir(), remark));
    }
    state.systems.push_back(std::move(system));
  }
  note_missing_losses(state, state.notes);
  return state;
}

}  // namespace attnlab
