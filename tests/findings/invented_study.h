#pragma once

#include <attnlab/base/log.h>
#include <attnlab/findings/archive.h>
#include <attnlab/findings/evidence.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/report/page.h>
#include <fmt/ranges.h>
#include <support/files.h>

#include <algorithm>
#include <string>
#include <vector>

namespace attnlab::findings {

/// A study's folder with no model in it. Its set "test" has 30 sentences of 4 words, then 30 of 8.
struct InventedStudy {
  InventedStudy() {
    log::set_quiet(true);
    for (int line = 0; line < 60; ++line) {
      const std::string start = fmt::format("line {} says this", line);
      text.sources.push_back(line < 30 ? start : start + " and then some more");
    }
    text.references = {text.sources};
    archive_text(text, "hash", folder.path());
  }

  /// Adds a run that copies the source, but writes nonsense of equal length for the last `wrong`.
  Run& add(const std::string& name, const std::string& baseline, int wrong,
           const std::string& dataset = "") {
    if (state.systems.empty() || state.systems.back().name != name) {
      state.systems.push_back({name, baseline});
    }
    std::vector<Run>& runs = state.systems.back().runs;
    std::vector<std::string> lines = text.sources;
    std::fill(lines.end() - wrong, lines.end(), "q q q q q q q q");
    const int64_t seed = std::ranges::count(runs, dataset, &Run::dataset) + 1;
    Run& run = runs.emplace_back();
    run.seed = seed;
    run.dataset = dataset;
    run.dir = fmt::format("{}/{}", name, set_name(dataset, fmt::format("seed-{}", seed)));
    RunResult& result = run.result;
    result.parameters = result.updates = result.target_tokens = 100;
    result.provenance.processor = "a core";
    result.provenance.device = "cpu";
    result.provenance.precision = "fp32";
    for (const std::string& set : state.sets) {
      if (state.dataset_of(set) != dataset) continue;
      const std::string local = state.local_name(set);
      result.provenance.sets[local] = "hash";
      for (const std::string& key : state.metrics) {
        const auto metric = metrics::make_metric(key);
        result.scores[local].metrics[key] = {metric->corpus_score(lines, text.references),
                                             metric->signature(1)};
      }
      folder.write(run.dir + "/test/" + local + ".hyp",
                   fmt::format("{}\n", fmt::join(lines, "\n")));
    }
    set_log(run, "dev_loss", {{50, 2}, {100, 2}});
    return run;
  }

  /// Rows of update and value. Each update takes as many seconds as the seed says.
  void set_log(const Run& run, const std::string& key,
               const std::vector<std::pair<int, double>>& rows) const {
    std::string lines;
    for (const auto& [update, value] : rows) {
      lines += fmt::format(R"({{"update":{},"train_seconds":{},"{}":{}}})", update,
                           update * run.seed, key, value) +
               '\n';
    }
    folder.write(run.dir + "/metrics.jsonl", lines + R"({"update":9)");
  }

  /// Three seeds, which get `wrong` sentences wrong, one fewer and one more.
  void add_seeds(const std::string& name, int wrong, const std::string& dataset = "") {
    for (const int more : {-1, 0, 1})
      add(name, name == "base" ? "" : "base", wrong + more, dataset);
  }

  void add_four_systems() {
    add_seeds("base", 15);
    add_seeds("good", 3);
    add_seeds("bad", 27);
    add_seeds("alike", 16);
  }

  void use_datasets(const std::vector<std::string>& datasets) {
    state.datasets = datasets;
    state.sets.clear();
    for (const std::string& dataset : datasets) state.sets.push_back(dataset + "/test");
    state.sets.emplace_back("mean/test");
  }

  Results tested() const { return tested_results(state, folder.path()); }

  /// Also writes the report's files.
  Results report() const {
    return report::write_report(state, folder.path(),
                                [](const auto&, auto) { return report::Insides(); });
  }

  testing::TempFolder folder;
  SetText text;
  StudyState state{.sets = {"test"}, .metrics = {"bleu", "chrf"}};
};

}  // namespace attnlab::findings
