#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/json_text.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/metrics/chrf.h>
#include <attnlab/report/archive.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

namespace attnlab::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Score, value, signature)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SetResult, bleu, chrf, text_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, seed, dir, parameters, updates, target_tokens,
                                   stopped_early, train_seconds, dev_perplexity, sets, fused,
                                   machine, record)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gap, seed, dir, status, cause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(System, name, baseline, runs, gaps, settings, defaults)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Results, systems, sets, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SetText, sources, references)

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of state.json. A file without a number has format 1.
constexpr int state_format = 1;

fs::path archive_file(const fs::path& study, const std::string& name) {
  return study / ".study" / (name + ".json");
}

void save_json(const fs::path& file, const Json& value) {
  write_file(file, json_text(value) + '\n');
}

template <typename Value>
Value load_json(const fs::path& file) {
  try {
    const Json json = Json::parse(read_file(file));
    if (json.value("format", 1) > state_format) {
      throw InputError({file.string()}, "its format needs a newer attnlab");
    }
    return json.get<Value>();
  } catch (const Json::exception& error) {
    throw InputError({file.string()},
                     fmt::format("damaged; `attnlab study` writes it again ({})", error.what()));
  }
}

std::vector<std::string> lines_of(const fs::path& file) {
  std::istringstream stream(read_file(file));
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(std::move(line));
  }
  return lines;
}

/// A run that is under way may have half a row at the end.
TrainingLog read_training_log(const fs::path& file) {
  TrainingLog rows;
  for (const std::string& line : lines_of(file)) {
    const Json row = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    std::map<std::string, double> numbers;
    for (const auto& [key, value] : row.items()) {
      if (value.is_number()) numbers[key] = value.get<double>();
    }
    if (!numbers.contains("update") || !numbers.contains("train_seconds")) continue;
    if (rows.empty() || rows.back().at("update") < numbers.at("update")) rows.push_back(numbers);
  }
  return rows;
}

metrics::BleuOptions options_in(const std::string& signature) {
  const size_t start = signature.find("tok:") + 4;
  const std::string tokenizer = signature.substr(start, signature.find('|', start) - start);
  return {metrics::parse_tokenizer(tokenizer), signature.find("case:lc") != std::string::npos};
}

void add_translations(SetResult& result, const SetText& text, const fs::path& file) {
  std::vector<std::string> lines = lines_of(file);
  if (lines.size() != text.sources.size()) {
    throw InputError({file.string()}, fmt::format("it has {} lines, but its set has {}",
                                                  lines.size(), text.sources.size()));
  }
  const metrics::BleuOptions options = options_in(result.bleu.signature);
  const auto count = [&](const metrics::Metric& metric, const Score& score) {
    metrics::Statistics statistics = metric.statistics(lines, text.references);
    if (std::abs(metric.score(statistics.totals()) - score.value) > 1e-6) {
      throw InputError({file.string()}, "it no longer gives the run's " + metric.name());
    }
    return statistics;
  };
  result.chrf.statistics = count(metrics::Chrf({.lowercase = options.lowercase}), result.chrf);
  result.bleu.statistics = count(metrics::Bleu(options), result.bleu);
  result.lines = std::move(lines);
}

/// Runs `read`, and turns its failure into a note on what is lost.
template <typename Read>
void read_or_note(Results& results, const char* loss, const Read& read) {
  try {
    read();
  } catch (const InputError& error) {
    const std::string note = fmt::format("{}: {}", loss, error.what());
    if (std::ranges::count(results.notes, note) > 0) return;
    log::warn("{}", note);
    results.notes.push_back(note);
  }
}

void add_run_evidence(Results& results, Run& run, const fs::path& study) {
  read_or_note(results, "Left out of the learning curves",
               [&] { run.log = read_training_log(study / run.dir / "metrics.jsonl"); });
  for (const std::string& set : results.sets) {
    if (!run.sets.contains(set)) continue;
    SetResult& result = run.sets.at(set);
    const std::string& hash = result.text_hash;
    read_or_note(results, "Left out of the tests and figures", [&] {
      if (!results.texts.contains(hash)) {
        results.texts.emplace(hash, load_json<SetText>(archive_file(study, hash)));
      }
      add_translations(result, results.texts.at(hash), study / run.dir / "test" / (set + ".hyp"));
    });
  }
}

}  // namespace

void archive_results(const Results& results, const fs::path& study) {
  Json state = results;
  state["format"] = state_format;
  save_json(archive_file(study, "state"), state);
}

void archive_text(const SetText& text, const std::string& hash, const fs::path& study) {
  save_json(archive_file(study, hash), text);
}

Results archived_results(const fs::path& study) {
  if (!fs::is_directory(study)) throw InputError({study.string()}, "no such study folder");
  if (!fs::exists(archive_file(study, "state"))) {
    throw InputError({study.string()},
                     "not a study's folder: it has no .study/state.json, which `attnlab study` "
                     "writes into its --out");
  }
  return load_json<Results>(archive_file(study, "state"));
}

void add_evidence(Results& results, const fs::path& study) {
  for (System& system : results.systems) {
    for (Run& run : system.runs) add_run_evidence(results, run, study);
    for (Gap& gap : system.gaps) {
      const fs::path file = study / gap.dir / "metrics.jsonl";
      if (gap.status == "pending" && fs::exists(file)) gap.log = read_training_log(file);
    }
  }
}

}  // namespace attnlab::report
