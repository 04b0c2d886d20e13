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

/// A run that is under way may have half a row at the end.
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

std::vector<std::string> lines_for(const SetText& text, const fs::path& file) {
  std::vector<std::string> lines = read_saved_lines(file);
  if (lines.size() != text.sources.size()) {
    throw InputError({file.string()}, fmt::format("it has {} lines, but its set has {}",
                                                  lines.size(), text.sources.size()));
  }
  return lines;
}

/// Adds a run's translations of a set, and the statistics of its rows: all of them, or none.
void add_translations(Results& results, Run& run, const std::string& set, const fs::path& study) {
  const std::string hash = run.text_hash(set);
  if (!results.texts.contains(hash)) results.texts.emplace(hash, archived_text(hash, study));
  const SetText& text = results.texts.at(hash);
  const fs::path translations = study / run.dir / "test" / (results.local_name(set) + ".hyp");
  std::vector<std::string> lines = lines_for(text, translations);
  std::vector<std::pair<ResultRow*, metrics::Statistics>> checked;
  for (const auto& [key, score] : run.on(set)->metrics) {
    ResultRow* row = results.row(run, set, key);
    if (row == nullptr) continue;
    const auto metric = metrics::make_metric(key, metrics::options_in_signature(score.signature));
    const bool of_links = metrics::scores_links(key);
    const fs::path file =
        of_links ? fs::path(translations).replace_extension(".links") : translations;
    checked.emplace_back(row, of_links ? metric->statistics(lines_for(text, file), {&text.links, 1})
                                       : metric->statistics(lines, text.references));
    if (std::abs(metric->score(checked.back().second.totals()) - score.value) > 1e-6) {
      throw InputError({file.string()}, "it no longer gives the run's " + metric->name());
    }
  }
  for (auto& [row, statistics] : checked) row->statistics = std::move(statistics);
  run.translations[set] = std::move(lines);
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
        read_or_note("Left out of the tests and figures",
                     [&] { add_translations(results, run, set, study); });
      }
    }
    for (MissingRun& run : system.missing) {
      const fs::path file = study / run.dir / "metrics.jsonl";
      if (run.status == "pending" && fs::exists(file)) run.log = read_training_log(file);
    }
  }
}

}  // namespace

Results tested_results(StudyState state, const fs::path& study) {
  Results results(std::move(state));
  add_evidence(results, study);
  test_differences(results);
  test_trends(results);
  return results;
}

}  // namespace attnlab::findings
