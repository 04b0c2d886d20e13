#pragma once

#include <attnlab/models/model.h>
#include <support/config_text.h>
#include <support/modules.h>

#include <functional>
#include <string>
#include <vector>

namespace attnlab::testing {

using Tokens = std::vector<int32_t>;

inline constexpr VocabularySizes tiny_sizes{11, 11};
inline constexpr int32_t end_token = 2;

// The order of lengths differs between the sides, and neither is sorted.
inline const std::vector<Tokens> tiny_sources{
    {5, 3, 9, end_token}, {end_token}, {4, 10, 4, 7, 8, 6, end_token}};
inline const std::vector<Tokens> tiny_targets{
    {7, end_token}, {3, 3, 10, 5, end_token}, {9, 4, 6, end_token}};

inline std::vector<Sentence> views_of(const std::vector<Tokens>& sentences) {
  return {sentences.begin(), sentences.end()};
}

inline Batch tiny_batch(const std::vector<Tokens>& sources = tiny_sources,
                        const std::vector<Tokens>& targets = tiny_targets) {
  return make_batch(views_of(sources), views_of(targets), at::kCPU);
}

/// `keys` is the inside of a YAML map.
inline ModelSettings settings_from(const std::string& keys) {
  return from_text("{" + keys + "}", read_model_settings);
}

inline std::string transformer_with(const std::string& keys) {
  return "layers: 2, d_model: 16, d_ff: 20, " + keys;
}

inline std::string rnn_with(const std::string& keys) {
  return "type: rnn, d_embed: 6, d_hidden: 8, " + keys;
}

/// In evaluation mode.
inline std::shared_ptr<Model> scrambled_model(const std::string& keys,
                                              VocabularySizes sizes = tiny_sizes) {
  std::shared_ptr<Model> model = settings_from(keys).construct(sizes);
  scramble(*model);
  model->eval();
  return model;
}

/// [target tokens, vocabulary], under teacher forcing.
inline Tensor forced_logits(Model& model, const Batch& batch = tiny_batch()) {
  State state = model.encode(batch.source);
  return ops::linear(model.decode(batch.previous, state), model.output());
}

/// Joins what `of_pair(source, previous)` gives for each tiny pair; `previous` is the end token,
/// then the target without its own.
inline Tensor for_tiny_pairs(const std::function<Tensor(const Tensor&, const Tensor&)>& of_pair) {
  Tensors results;
  for (size_t i = 0; i < tiny_sources.size(); ++i) {
    Tokens previous{end_token};
    previous.insert(previous.end(), tiny_targets[i].begin(), tiny_targets[i].end() - 1);
    results.push_back(of_pair(at::tensor(tiny_sources[i]), at::tensor(previous)));
  }
  return at::cat(results);
}

/// A source token's vector, a target token's, and the logits of some features.
struct TokenEquations {
  Weights model;
  bool scaled = true;

  Tensor source(const Tensor& tokens) const { return embed(own("source_embedding"), tokens); }
  Tensor target(const Tensor& tokens) const { return embed(own("target_embedding"), tokens); }
  Tensor logits(const Tensor& features) const {
    const Tensor product = features.matmul(own("output").t());
    return model.has("output.bias") ? product + model["output.bias"] : product;
  }

  Tensor own(const std::string& name) const {
    return model[model.has(name + ".weight") ? name + ".weight" : "target_embedding.weight"];
  }
  Tensor embed(const Tensor& table, const Tensor& tokens) const {
    return table.index_select(0, tokens) * (scaled ? std::sqrt(table.size(1)) : 1);
  }
};

}  // namespace attnlab::testing
