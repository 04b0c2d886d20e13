#include <attnlab/run/building.h>
#include <attnlab/run/data_checks.h>
#include <attnlab/setup/settings.h>
#include <attnlab/translate/evaluation.h>
#include <attnlab/translate/reading.h>

#include <algorithm>

namespace attnlab {
namespace {

void require_few_dropped(const RunConfig& config, const corpus::TrainingText& text,
                         const corpus::TrainingPairs& pairs) {
  const Settings& settings = *config.settings;
  const int64_t dropped = std::ssize(pairs.long_lines);
  const int64_t all = dropped + pairs.corpus.size();
  const int64_t longest = longest_in_training(settings);
  const bool by_positions = longest < settings.data.max_length;
  const bool is_meant = !by_positions && !config.resolved.tree.find("data.max_length")->is_default;
  if (is_meant || !PairCounts{pairs.corpus.size(), dropped}.lacks_many()) return;
  throw InputError(
      {text.name},
      fmt::format("{} of the {} training pairs have over {} pieces on a side, and would be dropped "
                  "({}). Raise {} to train on them, or set data.max_length: {} to drop them",
                  dropped, all, longest,
                  corpus::list_lines(
                      std::span(pairs.long_lines).first(std::min<int64_t>(dropped, 3)), dropped),
                  by_positions ? "model.max_positions" : "data.max_length", longest));
}

}  // namespace

void require_known(const RunConfig& config, const corpus::Vocabularies& vocabularies,
                   const corpus::ParallelText& set) {
  if (!refuses_unknown(vocabularies, config.settings->decode)) return;
  UnknownLines unknown(*vocabularies.source, set.name);
  unknown.add(set.sources, set.first_line);
  unknown.require_at_most(UnknownLines::most_in_set);
}

corpus::TrainingPairs checked_pairs(const RunConfig& config,
                                    const corpus::Vocabularies& vocabularies, const RunTexts& texts,
                                    bool begins, int threads) {
  const Settings& settings = *config.settings;
  corpus::TrainingPairs pairs =
      corpus::encode_training(texts.train, vocabularies, longest_in_training(settings), threads);
  if (begins) require_few_dropped(config, texts.train, pairs);
  if (!settings.checks_sets) return pairs;
  const TextLimits limits = text_limits(settings);
  encode_set(vocabularies, limits, texts.sets.at("dev"));
  for (const auto& [name, set] : texts.sets) {
    Location where{set.name, set.first_line};
    for (const std::string& source : set.sources) {
      read_source(vocabularies, limits, source, where);
      ++where.line;
    }
    require_suited(config, texts.train, name, set);
    require_known(config, vocabularies, set);
  }
  return pairs;
}

}  // namespace attnlab
