#pragma once

#include <attnlab/config/section.h>
#include <attnlab/corpus/learn_vocabulary.h>
#include <attnlab/corpus/settings.h>
#include <attnlab/metrics/bleu.h>
#include <attnlab/models/model.h>
#include <attnlab/search/beam_search.h>
#include <attnlab/train/settings.h>

#include <cstdint>

namespace attnlab {

/// The version of configs and run folders that this release writes.
inline constexpr int64_t run_format = 2;

/// A whole config.
struct Settings {
  corpus::DataSettings data;
  corpus::VocabularySettings vocab;
  ModelSettings model;
  TrainSettings train;
  SearchSettings decode;
  SearchSettings validate_decode;  ///< `decode`, unless `train` has its own.
  metrics::ScoringOptions evaluate;
  bool checks_sets = true;  ///< `evaluate.check_sets`
};

Settings read_settings(config::Section root);

/// The most tokens of a sentence, with its end token, that a run reads outside training.
int64_t longest_sentence(const Settings& settings);

/// The most pieces of a sentence that it trains on.
int64_t longest_in_training(const Settings& settings);

}  // namespace attnlab
