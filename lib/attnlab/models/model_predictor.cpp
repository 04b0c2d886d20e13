#include <ATen/ATen.h>
#include <attnlab/models/model_predictor.h>
#include <attnlab/ops/mode.h>

#include <cmath>

namespace attnlab {

void ModelPredictor::start(std::span<const Sentence> sources) {
  state_ = model_.encode(pack_tokens(sources, model_.output().weight.device()));
}

Tensor ModelPredictor::next_features(std::span<const int64_t> tokens) {
  const Packed previous{index_tensor(tokens, model_.output().weight.device()),
                        Layout::uniform(std::ssize(tokens), 1)};
  return model_.decode(previous, state_);
}

ops::Candidates ModelPredictor::predict(std::span<const int64_t> tokens,
                                        const ops::Shortlist& wanted) {
  return ops::best_tokens(next_features(tokens), model_.output(), wanted);
}

Tensor ModelPredictor::predict_all(std::span<const int64_t> tokens) {
  return ops::log_probabilities(next_features(tokens), model_.output());
}

void ModelPredictor::reorder(std::span<const int64_t> sentences,
                             std::span<const int64_t> hypotheses) {
  state_.reorder(sentences, hypotheses);
}

EnsemblePredictor::EnsemblePredictor(std::span<Model* const> models) {
  for (Model* model : models) members_.emplace_back(*model);
}

void EnsemblePredictor::start(std::span<const Sentence> sources) {
  for (ModelPredictor& member : members_) member.start(sources);
}

ops::Candidates EnsemblePredictor::predict(std::span<const int64_t> tokens,
                                           const ops::Shortlist& wanted) {
  Tensor log_sum;
  for (ModelPredictor& member : members_) {
    const Tensor logs = member.predict_all(tokens);
    log_sum = log_sum.defined() ? at::logaddexp(log_sum, logs) : logs;
  }
  return ops::best_tokens(log_sum.sub_(std::log(static_cast<double>(members_.size()))), wanted);
}

void EnsemblePredictor::reorder(std::span<const int64_t> sentences,
                                std::span<const int64_t> hypotheses) {
  for (ModelPredictor& member : members_) member.reorder(sentences, hypotheses);
}

}  // namespace attnlab
