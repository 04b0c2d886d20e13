#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/log.h>
#include <attnlab/findings/archive.h>
#include <attnlab/findings/comparisons.h>
#include <attnlab/findings/evidence.h>
#include <attnlab/findings/trends.h>
#include <attnlab/metrics/catalogue.h>

#include <cmath>
#include <nlohmann/json.hpp>

namespace attnlab::findings {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> lines_for(const SetText& text, const fs::path& file) {
  std::vector<std::string> lines = read_saved_lines(file);
  if (lines.size() != text.sources.size()) {
    throw InputError({file.string()}, fmt::format("it has {} lines, but its set has {}",
                                                  lines.size(), text.sources.size()));
  }
  return lines;
}

/// The end of the name of the file that a metric scores.
std::string ending_for(const std::string& metric) {
  return metrics::scores_links(metric) ? ".links" : metrics::is_forced(metric) ? ".loss" : ".hyp";
}

/// Adds the statistics of the rows that one of a run's files has given: all of them, or none.
void add_outputs(Results& results, Run& run, const std::string& set, const std::string& ending,
                 const fs::path& study) {
  const std::string hash = run.text_hash(set);
  if (!results.texts.contains(hash)) results.texts.emplace(hash, archived_text(hash, study));
  const SetText& text = results.texts.at(hash);
  const fs::path file = study / run.dir / "test" / (results.local_name(set) + ending);
  std::vector<std::string> lines = lines_for(text, file);
  std::vector<std::pair<ResultRow*, metrics::Statistics>> checked;
  for (const auto& [key, score] : run.on(set)->metrics) {
    ResultRow* row = results.row(run, set, key);
    if (row == nullptr || ending_for(key) != ending) continue;
    const auto metric = metrics::make_metric(key, metrics::options_in_signature(score.signature));
    const auto mismatch =
        InputError({file.string()}, "it no longer gives the run's " + metric->name());
    try {
      checked.emplace_back(row, metric->statistics(lines, metrics::scores_links(key)
                                                              ? metrics::References(&text.links, 1)
                                                              : text.references));
    } catch (const InputError&) {
      throw InputError(mismatch);
    }
    if (std::abs(metric->score(checked.back().second.totals()) - score.value) > 1e-6)
      throw InputError(mismatch);
  }
  for (auto& [row, statistics] : checked) row->statistics = std::move(statistics);
  if (ending == ".hyp") run.translations[set] = std::move(lines);
}

void add_evidence(Results& results, const fs::path& study) {
  std::set<std::string> noted;
  const auto read_or_note = [&](const char* loss, const auto& read) {
    try {
      read();
    } catch (const InputError& error) {
      const std::string note = fmt::format("{}: {}", loss, error.what());
      if (!noted.insert(note).second) return;
      log::warn("{}", note);
      results.notes.push_back(note);
    }
  };
  for (System& system : results.systems) {
    for (Run& run : system.runs) {
      read_or_note("Left out of the learning curves",
                   [&] { run.log = read_training_log(study / run.dir / "metrics.jsonl"); });
      for (const std::string& set : results.sets) {
        if (run.on(set) == nullptr) continue;
        std::set<std::string> endings;
        for (const auto& score : run.on(set)->metrics) endings.insert(ending_for(score.first));
        for (const std::string& ending : endings) {
          read_or_note("Left out of the tests and figures",
                       [&] { add_outputs(results, run, set, ending, study); });
        }
      }
    }
    for (MissingRun& run : system.missing) {
      const fs::path file = study / run.dir / "metrics.jsonl";
      if (run.status == "pending" && fs::exists(file)) run.log = read_training_log(file);
    }
  }
}

}  // namespace

TrainingLog read_training_log(const fs::path& file) {
  TrainingLog rows;
  for (const std::string& line : read_saved_lines(file)) {
    const auto row = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    std::map<std::string, double> numbers;
    for (const auto& [key, value] : row.items()) {
      if (value.is_number()) numbers[key] = value.get<double>();
    }
    if (!numbers.contains("update") || !numbers.contains("train_seconds")) continue;
    if (rows.empty() || rows.back().at("update") < numbers.at("update")) rows.push_back(numbers);
  }
  return rows;
}

Results tested_results(StudyState state, const fs::path& study) {
  Results results(std::move(state));
  add_evidence(results, study);
  test_differences(results);
  test_trends(results);
  return results;
}

}  // namespace attnlab::findings
