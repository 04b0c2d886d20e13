#pragma once

#include <attnlab/base/random.h>
#include <attnlab/corpus/encoded_corpus.h>
#include <attnlab/train/settings.h>
#include <attnlab/weights/weights.h>
#include <fmt/format.h>
#include <support/config_text.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace attnlab::testing {

inline constexpr VocabularySizes toy_vocabulary{12, 12};
inline const std::string toy_transformer =
    "{layers: 1, d_model: 16, d_ff: 16, attention: {heads: 2}, tie_embeddings: all}";
inline const std::string toy_rnn = "{type: rnn, d_embed: 8, d_hidden: 16, dropout: 0.1}";

inline ModelSettings toy_model_settings(const std::string& yaml) {
  return from_text(yaml, read_model_settings);
}

inline TrainSettings train_settings(const std::string& train, const std::string& model = "{}") {
  const ModelSettings model_settings = toy_model_settings(model);
  return from_text(train, [&](const config::Section& section) {
    return read_train_settings(section, model_settings);
  });
}

/// Random sentences of these lengths, the end token counted, each its own translation.
inline corpus::EncodedCorpus toy_corpus(const std::vector<int>& lengths) {
  Random random(7);
  corpus::EncodedCorpus pairs;
  for (const int length : lengths) {
    std::vector<int32_t> ids(length, 1);
    std::generate(ids.begin(), ids.end() - 1,
                  [&] { return static_cast<int32_t>(2 + random.below(10)); });
    pairs.add(ids, ids);
  }
  return pairs;
}

/// The largest difference between two models' weights.
inline double weight_distance(const NamedTensors& first, const NamedTensors& second) {
  double largest = 0;
  for (const auto& [name, tensor] : first) {
    const auto distance = (tensor - second.at(name)).abs().max().item<double>();
    if (std::isnan(distance)) return distance;
    largest = std::max(largest, distance);
  }
  return largest;
}

}  // namespace attnlab::testing
