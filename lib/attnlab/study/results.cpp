#include <attnlab/base/counted.h>
#include <attnlab/corpus/parallel_text.h>
#include <attnlab/report/archive.h>
#include <attnlab/setup/settings.h>
#include <attnlab/study/results.h>
#include <fmt/ranges.h>

#include <algorithm>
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
    sets[name] = {{scores.bleu, scores.bleu_signature},
                  {scores.chrf, scores.chrf_signature},
                  hash == result.provenance.sets.end() ? "" : hash->second};
  }
  const Provenance& origin = result.provenance;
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
          .machine = fmt::format("{}, {}, {}, {}{}, build {}", origin.processor, origin.device,
                                 origin.precision, counted(origin.threads, "thread"),
                                 origin.ranks == 1 ? "" : fmt::format(" x {} ranks", origin.ranks),
                                 origin.build),
          .record = to_json(result)};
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

}  // namespace

void archive_study_sets(const StudyPlan& plan, const StudyOptions& options) {
  std::set<std::string> archived;
  for (const PlannedSystem& system : plan.systems) {
    const StudyRun& run = system.runs.front();
    if (!archived.insert(config::to_flow(*run.config.resolved.tree.find("data"))).second) continue;
    const corpus::DataSettings& data = run.config.settings->data;
    for (const std::string& set : shown_sets(run, options.dev_only)) {
      const corpus::ParallelText text = naming_system(system.name, [&] {
        return set == "dev" ? corpus::load_dev(data) : corpus::load_test(data, set);
      });
      report::archive_text({text.sources, text.references}, text.hash, options.out);
    }
  }
}

report::Results study_results(const StudyPlan& plan, bool dev_only) {
  const std::map<StudyRun::State, std::string> statuses = {{StudyRun::State::pending, "pending"},
                                                           {StudyRun::State::failed, "failed"},
                                                           {StudyRun::State::stale, "stale"}};
  report::Results results;
  results.notes = plan.notes;
  note_other_builds(plan, results.notes);
  for (const PlannedSystem& planned : plan.systems) {
    report::System system{planned.name, planned.baseline};
    for (const auto& [key, value] : config::leaves(planned.runs.front().config.resolved.tree)) {
      if (key == "train.seed") continue;
      system.settings[key] = config::to_flow(*value);
      if (value->where.file.empty()) system.defaults.insert(key);
    }
    for (const StudyRun& run : planned.runs) {
      if (run.state == StudyRun::State::finished) {
        system.runs.push_back(reported_run(run, dev_only));
        for (const std::string& warning : run.status.warnings) {
          results.notes.push_back(fmt::format("{}: {}", run.dir, warning));
        }
      } else {
        system.gaps.push_back({run.seed, run.dir, statuses.at(run.state), run.cause});
      }
    }
    results.systems.push_back(std::move(system));
    for (const std::string& set : shown_sets(planned.runs.front(), dev_only)) {
      if (std::ranges::count(results.sets, set) == 0) results.sets.push_back(set);
    }
  }
  return results;
}

}  // namespace attnlab
