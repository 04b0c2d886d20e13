#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/config/parse.h>
#include <attnlab/run/data_checks.h>
#include <attnlab/run/evaluations.h>
#include <attnlab/run/scoring.h>
#include <attnlab/setup/settings.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/translator.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

namespace attnlab {
namespace {

std::string section_of(const RunConfig& config, const char* key) {
  return config::to_flow(*config.resolved.tree.find(key));
}

/// Read again, so that a key which a later release adds changes nothing.
std::string decoding_of(const StoredOutput& translation) {
  const auto read = [](const config::Section& decode) { read_decode_settings(decode); };
  return config::to_flow(config::load({config::parse_yaml(translation.decode, "", {})}, read).tree);
}

std::string joined_lines(const std::vector<std::string>& lines) {
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

bool is_scored_alike(const Inspection& run) {
  // A set that is not read has no choices made for it.
  const auto scoring = [&](const RunConfig& side) {
    config::Node evaluate = *side.resolved.tree.find("evaluate");
    std::erase_if(evaluate.make("sets").children, [&](const config::Node& set) {
      return !run.inputs.texts->sets.contains(set.key);
    });
    return config::flatten(evaluate);
  };
  return section_of(run.saved, "decode") == section_of(run.config, "decode") &&
         scoring(run.saved) == scoring(run.config) &&
         metrics_of(run.saved) == metrics_of(run.config);
}

struct Output {
  std::vector<std::string> lines;
  int64_t capped = 0;
  std::string file = {};  ///< The hash of the file that had it.
};

/// The intact translation of `text` under the config's `decode`, if one was ever made.
std::optional<Output> find_output(const Inspection& run, const corpus::ParallelText& text) {
  const std::string sources = sha256(joined_lines(text.sources));
  for (const StoredOutput& made : run.record.translations) {
    if (made.set != text.hash && made.sources != sources) continue;
    if (made.file.empty() || decoding_of(made) != section_of(run.config, "decode")) continue;
    std::vector places{run.folder.kept_hypotheses(made.file)};
    for (const auto& [set, file] : run.record.shown) {
      if (file == made.file) places.push_back(run.folder.hypotheses(set));
    }
    for (const std::filesystem::path& place : places) {
      if (hash_if_there(place) != made.file) continue;
      Output output{read_saved_lines(place), made.capped, made.file};
      // A folder without a record may have had a file that was cut short.
      if (output.lines.size() == text.sources.size()) return output;
    }
  }
  return std::nullopt;
}

/// Whether test/ has the translation that the set's scores are of.
bool is_intact(const Inspection& run, const std::string& set) {
  const std::string hash = hash_if_there(run.folder.hypotheses(set));
  return !hash.empty() && run.record.shown.contains(set) && hash == run.record.shown.at(set);
}

}  // namespace

OwedSets owed_sets(const Inspection& run) {
  RunResult result = run.record.result.value_or(RunResult());
  const bool alike = is_scored_alike(run);
  const auto& sets = run.inputs.texts->sets;
  const auto is_scored = [&](const std::string& set) {
    return alike && result.scores.contains(set) && result.provenance.sets[set] == sets.at(set).hash;
  };
  OwedSets owed;
  for (const auto& [set, text] : sets) {
    const bool has_links = !text.links.empty();
    const std::optional<Output> output = find_output(run, text);
    const bool needs_model = has_links || !output;
    const bool intact = is_intact(run, set);
    if (run.record.shown.contains(set) && !intact) owed.amiss.push_back(set);
    // How links are read is chosen on dev.
    if (is_scored(set) && (!has_links || is_scored("dev"))) {
      const bool has_files =
          output && intact && run.record.shown.at(set) == output->file &&
          (result.scores.at(set).alignment.empty() || exists(run.folder.links(set)));
      if (has_files || (needs_model && run.weights == Weights::gone)) continue;
    }
    owed.all.push_back(set);
    if (needs_model) owed.need_model.push_back(set);
  }
  return owed;
}

void evaluate_run(Inspection& run, const std::function<const RunModel&()>& model) {
  RunRecord& record = run.record;
  const RunFolder& folder = run.folder;
  const auto& sets = run.inputs.texts->sets;
  const metrics::ScoringOptions& options = run.config.settings->evaluate;
  const bool alike = is_scored_alike(run);
  RunResult result = record.result.value_or(RunResult());
  if (!alike) {
    result.scores.clear();
    result.provenance.sets.clear();
  }

  // All that can fail or take long comes before the first change to the folder.
  std::map<std::string, std::string> outputs;
  std::map<std::string, std::vector<std::string>> links;
  std::vector<StoredOutput> made;
  for (const std::string& set : owed_sets(run).all) {
    const corpus::ParallelText& text = sets.at(set);
    std::optional<Output> output = find_output(run, text);
    if (run.config.settings->checks_sets) {
      require_suited(run.config, run.inputs.texts->train, set, text);
      if (!output) require_known(run.config, model().vocabularies, text);
    }
    if (!output) {
      log::info("translating {}", set);
      output = Output();
      output->lines = translate_set(model(), text, &output->capped);
    }
    SetScores& scores = result.scores[set] =
        score_set(output->lines, text, run.config.settings->scoring_of(set));
    scores.capped = output->capped;
    warn_of_capped(text.name, scores.capped, std::ssize(text.sources));
    if (!text.links.empty())
      links[set] = score_alignment(model(), text, sets.at("dev"), options, scores);
    log::info("{}: {}", set, scores_line(scores, options.metrics));
    result.provenance.sets[set] = text.hash;
    outputs[set] = joined_lines(output->lines);
    made.push_back({section_of(run.config, "decode"), text.hash, sha256(joined_lines(text.sources)),
                    sha256(outputs[set]), output->capped});
  }

  for (const auto& [set, file] : Hashes(record.shown)) {
    if (alike && !outputs.contains(set)) continue;
    if (is_intact(run, set))
      write_file(folder.kept_hypotheses(file), read_file(folder.hypotheses(set)));
    std::filesystem::remove(folder.links(set));
    if (!outputs.contains(set)) std::filesystem::remove(folder.hypotheses(set));
    record.shown.erase(set);
  }
  for (const auto& [set, bytes] : outputs) {
    write_file(folder.hypotheses(set), bytes);
    if (!links[set].empty()) write_file(folder.links(set), joined_lines(links[set]));
    record.shown[set] = sha256(bytes);
  }
  for (const StoredOutput& one : made) {
    if (std::ranges::count(record.translations, one) == 0) record.translations.push_back(one);
  }
  record.result = std::move(result);
}

}  // namespace attnlab
