#include <attnlab/base/files.h>
#include <attnlab/base/hash.h>
#include <attnlab/base/log.h>
#include <attnlab/run/evaluations.h>
#include <attnlab/run/scoring.h>
#include <attnlab/setup/settings.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/translator.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <optional>

namespace attnlab {
namespace {

/// Defaults are left out, so that a key which a later release adds changes nothing.
std::string decode_key(const RunConfig& config) {
  static const config::Node defaults =
      *load_run_config(config::Layers{config::Node()}).resolved.tree.find("decode");
  std::string key;
  for (const auto& change : config::differences(defaults, *config.resolved.tree.find("decode"))) {
    if (change.after != "unset") key += fmt::format("{}={} ", change.path, change.after);
  }
  return key;
}

std::string translation_key(const RunRecord& record, const std::string& text_hash,
                            const RunConfig& config) {
  return sha256(fmt::format("{} {} {}", record.weights, text_hash, decode_key(config)))
      .substr(0, 32);
}

/// By the sources; and by the whole set, which is all that an implied record knows.
std::array<std::string, 2> keys_of(const RunRecord& record, const corpus::ParallelText& text,
                                   const RunConfig& config) {
  const std::string sources = sha256(fmt::format("{}\n", fmt::join(text.sources, "\n")));
  return {translation_key(record, sources, config), translation_key(record, text.hash, config)};
}

bool scores_alike(const RunConfig& before, const RunConfig& now) {
  return decode_key(before) == decode_key(now) &&
         config::to_flow(*before.resolved.tree.find("evaluate")) ==
             config::to_flow(*now.resolved.tree.find("evaluate"));
}

/// The file that holds the translation with this key, if one is intact.
std::optional<std::filesystem::path> translation_file(const RunRecord& record,
                                                      const std::string& key,
                                                      const RunFolder& folder) {
  const auto hash = record.translations.find(key);
  if (hash == record.translations.end()) return std::nullopt;
  std::vector<std::filesystem::path> places;
  for (const auto& [set, shown] : record.shown) {
    if (record.translations.at(shown) == hash->second) places.push_back(folder.hypotheses(set));
  }
  places.push_back(folder.kept_hypotheses(hash->second));
  for (const std::filesystem::path& place : places) {
    if (hash_if_there(place) == hash->second) return place;
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> find_translation(const RunRecord& record,
                                                      const corpus::ParallelText& text,
                                                      const RunConfig& config,
                                                      const RunFolder& folder) {
  for (const std::string& key : keys_of(record, text, config)) {
    const auto file = translation_file(record, key, folder);
    // An implied record may have taken in a file that was cut short.
    if (file && std::ranges::count(read_file(*file), '\n') == std::ssize(text.sources)) return file;
  }
  return std::nullopt;
}

/// Whether test/ has the translation that the set's scores are of.
bool is_intact(const RunRecord& record, const std::string& set, const RunFolder& folder) {
  return record.shown.contains(set) &&
         hash_if_there(folder.hypotheses(set)) == record.translations.at(record.shown.at(set));
}

/// Whether a set's scores are of this text, given that the settings are the same.
bool is_scored(const RunRecord& record, const std::string& set, const corpus::ParallelText& text,
               const RunConfig& config, const RunFolder& folder) {
  if (!record.result || !record.result->scores.contains(set)) return false;
  const bool aligned = !record.result->scores.at(set).alignment.empty();
  if (aligned && !std::filesystem::exists(folder.links(set))) return false;
  Hashes texts = record.result->provenance.sets;
  return texts[set] == text.hash && is_intact(record, set, folder) &&
         std::ranges::count(keys_of(record, text, config), record.shown.at(set)) > 0 &&
         find_translation(record, text, config, folder);
}

void keep_translation(const RunRecord& record, const std::string& set, const RunFolder& from,
                      const RunFolder& to) {
  if (!is_intact(record, set, from)) return;
  write_file(to.kept_hypotheses(record.translations.at(record.shown.at(set))),
             read_file(from.hypotheses(set)));
}

}  // namespace

std::vector<std::string> untranslated_sets(const RunRecord& record, const RunConfig& config,
                                           const RunTexts& texts, const RunFolder& folder) {
  std::vector<std::string> sets;
  for (const auto& [name, text] : texts.sets) {
    if (!find_translation(record, text, config, folder)) sets.push_back(name);
  }
  return sets;
}

bool is_evaluated(const RunRecord& record, const RunConfig& before, const RunConfig& now,
                  const RunTexts& texts, const RunFolder& folder) {
  return scores_alike(before, now) && std::ranges::all_of(texts.sets, [&](const auto& set) {
           return is_scored(record, set.first, set.second, now, folder);
         });
}

void evaluate_run(RunRecord& record, const RunConfig& before, const RunConfig& now,
                  const RunTexts& texts, const RunFolder& folder, const FinalModel& model) {
  const bool alike = scores_alike(before, now);
  RunResult result = record.result.value_or(RunResult());
  // All that can fail or take long comes before the first change to the folder.
  std::map<std::string, std::vector<std::string>> fresh;
  std::map<std::string, std::vector<std::string>> links;
  const corpus::ParallelText& dev = texts.sets.at("dev");
  const bool same_dev = is_scored(record, "dev", dev, now, folder);
  for (const auto& [name, text] : texts.sets) {
    if (alike && (same_dev || text.links.empty()) && is_scored(record, name, text, now, folder))
      continue;
    if (record.shown.contains(name) && !is_intact(record, name, folder)) {
      log::warn("{} is missing or damaged, or is not this run's", folder.hypotheses(name).string());
    }
    const auto file = find_translation(record, text, now, folder);
    if (!file) log::info("translating {}", name);
    const auto [key, implied_key] = keys_of(record, text, now);
    int64_t& capped = record.capped[key];
    if (record.capped.contains(implied_key)) capped = record.capped.at(implied_key);
    fresh[name] = file ? read_saved_lines(*file) : translate_set(model(), text, &capped);
    SetScores scores = score_set(fresh[name], text, now.settings->evaluate);
    scores.capped = capped;
    warn_of_capped(text.name, capped, std::ssize(text.sources));
    if (!text.links.empty()) {
      links[name] = score_alignment(model(), text, dev, now.settings->evaluate, scores);
    }
    log::info("{}: {}", name, scores_line(scores, now.settings->evaluate.metrics));
    result.scores[name] = scores;
    result.provenance.sets[name] = text.hash;
  }

  const auto is_outdated = [&](const auto& set) { return !alike && !fresh.contains(set.first); };
  for (const auto& set : Hashes(record.shown)) {
    if (!is_outdated(set) && !fresh.contains(set.first)) continue;
    keep_translation(record, set.first, folder, folder);
    std::filesystem::remove(folder.links(set.first));
    if (is_outdated(set)) std::filesystem::remove(folder.hypotheses(set.first));
  }
  std::erase_if(record.shown, is_outdated);
  std::erase_if(result.scores, is_outdated);
  std::erase_if(result.provenance.sets, is_outdated);
  for (const auto& [name, lines] : fresh) {
    const std::string bytes = fmt::format("{}\n", fmt::join(lines, "\n"));
    write_file(folder.hypotheses(name), bytes);
    record.shown[name] = keys_of(record, texts.sets.at(name), now).front();
    record.translations[record.shown[name]] = sha256(bytes);
  }
  for (const auto& [name, lines] : links) {
    if (!lines.empty()) write_file(folder.links(name), fmt::format("{}\n", fmt::join(lines, "\n")));
  }
  record.result = std::move(result);
}

void imply_translations(RunRecord& record, const RunConfig& config, const RunFolder& folder) {
  if (!record.result) return;
  for (const auto& [set, text_hash] : record.result->provenance.sets) {
    const std::string hash = hash_if_there(folder.hypotheses(set));
    if (hash.empty()) continue;
    record.shown[set] = translation_key(record, text_hash, config);
    record.translations[record.shown[set]] = hash;
    if (record.result->scores.contains(set)) {
      record.capped[record.shown[set]] = record.result->scores.at(set).capped;
    }
  }
}

void keep_translations(const RunRecord& record, const RunFolder& from, const RunFolder& to) {
  for (const auto& set : record.shown) keep_translation(record, set.first, from, to);
}

}  // namespace attnlab
