#pragma once

#include <attnlab/base/log.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/report/archive.h>
#include <attnlab/report/page.h>
#include <fmt/ranges.h>
#include <support/files.h>

#include <algorithm>
#include <string>
#include <vector>

namespace attnlab::report {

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
    if (results.systems.empty() || results.systems.back().name != name) {
      results.systems.push_back({name, baseline});
    }
    std::vector<Run>& runs = results.systems.back().runs;
    std::vector<std::string> lines = text.sources;
    std::fill(lines.end() - wrong, lines.end(), "q q q q q q q q");
    const int64_t seed = std::ranges::count(runs, dataset, &Run::dataset) + 1;
    Run& run = runs.emplace_back();
    run.seed = seed;
    run.dataset = dataset;
    run.dir = fmt::format("{}/{}", name, set_name(dataset, fmt::format("seed-{}", seed)));
    run.parameters = run.updates = run.target_tokens = 100;
    run.record = "{}";
    run.hardware = "a core, fp32";
    for (const std::string& set : results.sets) {
      if (results.dataset_of(set) != dataset) continue;
      run.sets[set].text_hash = "hash";
      for (const std::string& key : results.metrics) {
        const auto metric = metrics::make_metric(key);
        run.sets[set].scores[key] = {metric->corpus_score(lines, text.references),
                                     metric->signature(1)};
      }
      folder.write(run.dir + "/test/" + results.local_name(set) + ".hyp",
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

  void use_datasets(const std::vector<std::string>& datasets) {
    results.datasets = datasets;
    results.sets.clear();
    for (const std::string& dataset : datasets) results.sets.push_back(dataset + "/test");
    results.sets.emplace_back("mean/test");
  }

  Results report() const {
    return write_report(results, folder.path(), [](const auto&, auto) { return Insides(); });
  }

  testing::TempFolder folder;
  SetText text;
  Results results{.systems = {}, .sets = {"test"}, .notes = {}};
};

}  // namespace attnlab::report
