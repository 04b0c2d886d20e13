#include <attnlab/models/model_predictor.h>
#include <attnlab/search/beam_search.h>
#include <models/tiny_models.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>

namespace attnlab::testing {
namespace {

TEST_CASE("an ensemble gives each token the mean of its members' probabilities", "[ensemble]") {
  const at::NoGradGuard no_grad;
  const auto transformer = scrambled_model(transformer_with("attention: {heads: 2}"));
  const auto gru = scrambled_model(rnn_with("attention: {score: coverage}"));
  const auto lstm = scrambled_model(rnn_with("cell: lstm, attention: {score: none}"));
  const std::vector<Model*> models{transformer.get(), gru.get(), lstm.get()};
  EnsemblePredictor ensemble(models);
  const auto found =
      beam_search(ensemble, views_of(tiny_sources),
                  {.beam = 3, .length_penalty = {}, .max_length_ratio = 1, .max_length_extra = 3},
                  {end_token, {}, 0});

  REQUIRE(found.size() == tiny_sources.size());
  for (size_t sentence = 0; sentence < found.size(); ++sentence) {
    REQUIRE(found[sentence].size() == 3);
    for (const Hypothesis& hypothesis : found[sentence]) {
      Tokens target = hypothesis.tokens;
      target.push_back(end_token);
      const Batch batch = tiny_batch({tiny_sources[sentence]}, {target});
      Tensors each;
      for (Model* model : models) each.push_back(forced_logits(*model, batch).softmax(1));
      const Tensor of_gold = at::stack(each).mean(0).gather(1, batch.gold.unsqueeze(1));
      CHECK(std::abs(hypothesis.log_probability - of_gold.log().sum().item<double>()) < 1e-4);
    }
  }
}

}  // namespace
}  // namespace attnlab::testing
