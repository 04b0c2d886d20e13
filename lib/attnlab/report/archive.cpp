#include <attnlab/base/error.h>
#include <attnlab/base/files.h>
#include <attnlab/base/json_text.h>
#include <attnlab/base/log.h>
#include <attnlab/metrics/catalogue.h>
#include <attnlab/report/archive.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

namespace attnlab::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Score, value, signature)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SetResult, scores, text_hash, capped, alignment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Run, seed, dir, parameters, updates, target_tokens,
                                   stopped_early, train_seconds, dev_perplexity, sets, fused,
                                   machine, record, hardware, dataset, settings, training_lengths)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Gap, seed, dir, status, cause, dataset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, values, status, dev, train_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, trials, metric, seed, shortcuts, winner, edges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(System, name, baseline, runs, gaps, settings, defaults, tuning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Results, systems, sets, notes, metrics, datasets, length_groups)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SetText, sources, references, links)

namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

/// Of state.json. A file without a number has format 1.
constexpr int state_format = 2;

fs::path archive_file(const fs::path& study, const std::string& name) {
  return study / ".study" / (name + ".json");
}

void save_json(const fs::path& file, const Json& value) {
  write_file(file, json_text(value) + '\n');
}

/// Format 1 had two fixed metrics, and neither data sets nor tuning.
void upgrade_first_format(Json& state) {
  state.update({{"metrics", {"bleu", "chrf"}},
                {"datasets", Json::array()},
                {"length_groups", Json::array()}});
  for (Json& system : state.at("systems")) {
    system["tuning"] = Tuning();
    for (Json& gap : system.at("gaps")) gap["dataset"] = "";
    for (Json& run : system.at("runs")) {
      for (Json& set : run.at("sets")) {
        set["scores"] = Json{{"bleu", set.at("bleu")}, {"chrf", set.at("chrf")}};
        set.update({{"capped", 0}, {"alignment", ""}});
      }
      const Json origin = Json::parse(run.at("record").get<std::string>()).at("provenance");
      run.update(
          {{"hardware", fmt::format("{}, {}, {}", origin.value("processor", ""),
                                    origin.value("device", ""), origin.value("precision", ""))},
           {"dataset", ""},
           {"settings", Json::object()},
           {"training_lengths", Json::object()}});
    }
  }
}

template <typename Value>
Value load_json(const fs::path& file) {
  try {
    Json json = Json::parse(read_file(file));
    if (json.value("format", 1) > state_format) {
      throw InputError({file.string()}, "its format needs a newer attnlab");
    }
    if (std::is_same_v<Value, Results> && json.value("format", 1) == 1) upgrade_first_format(json);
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

std::vector<std::string> lines_for(const SetText& text, const fs::path& file) {
  std::vector<std::string> lines = lines_of(file);
  if (lines.size() != text.sources.size()) {
    throw InputError({file.string()}, fmt::format("it has {} lines, but its set has {}",
                                                  lines.size(), text.sources.size()));
  }
  return lines;
}

/// `translations` lies beside any links.
void add_translations(SetResult& result, const SetText& text, const fs::path& translations) {
  std::vector<std::string> lines = lines_for(text, translations);
  std::map<std::string, Score> scores = result.scores;
  for (auto& [key, score] : scores) {
    const auto metric = metrics::make_metric(key, metrics::options_in_signature(score.signature));
    const bool of_links = metrics::scores_links(key);
    const fs::path file =
        of_links ? fs::path(translations).replace_extension(".links") : translations;
    score.statistics = of_links ? metric->statistics(lines_for(text, file), {&text.links, 1})
                                : metric->statistics(lines, text.references);
    if (std::abs(metric->score(score.statistics->totals()) - score.value) > 1e-6) {
      throw InputError({file.string()}, "it no longer gives the run's " + metric->name());
    }
  }
  result.scores = std::move(scores);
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
      add_translations(result, results.texts.at(hash),
                       study / run.dir / "test" / (results.local_name(set) + ".hyp"));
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

LengthRanges archived_lengths(const std::string& key, const fs::path& study,
                              const std::function<LengthRanges()>& measure) {
  const fs::path file = archive_file(study, "lengths-" + key);
  try {
    return load_json<LengthRanges>(file);
  } catch (const InputError&) {
    LengthRanges lengths = measure();
    save_json(file, lengths);
    return lengths;
  }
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
