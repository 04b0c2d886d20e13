#include <attnlab/ops/mode.h>
#include <attnlab/train/updater.h>
#include <support/refusal.h>
#include <train/fixture.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

namespace attnlab::testing {
namespace {

using Catch::Approx;

/// Targets of 2 and 20 tokens, for models without dropout.
struct TwoPairs {
  std::string model = GENERATE(
      as<std::string>{}, "{layers: 1, d_model: 16, d_ff: 16, dropout: 0, tie_embeddings: all}",
      "{type: rnn, d_embed: 8, d_hidden: 16, dropout: 0}");
  corpus::EncodedCorpus corpus = toy_corpus({2, 20});
  std::vector<int64_t> pairs{0, 1};

  std::shared_ptr<Model> fresh() const {
    return make_model(toy_model_settings(model), toy_vocabulary, 1);
  }

  /// What one update of SGD at rate 1 takes from the weights.
  NamedTensors change(const std::string& keys) const {
    const std::shared_ptr<Model> updated = fresh();
    NamedTensors before = snapshot(named_weights(*updated));
    const TrainSettings settings = train_settings("{optimizer: {type: sgd}, " + keys + "}", model);
    Updater(*updated, corpus, settings).run(pairs, 1, 1);
    for (const auto& [name, after] : snapshot(named_weights(*updated))) before[name] -= after;
    return before;
  }

  /// The gradient of the summed loss over `divisor`, by autograd through the plain formulas.
  NamedTensors gradient(ops::Smoothing smoothing, double divisor) const {
    const ops::ModeGuard plain({.path = ops::Path::plain});
    const std::shared_ptr<Model> reference = fresh();
    (reference->loss(gather_batch(corpus, pairs, at::kCPU), smoothing).total / divisor).backward();
    NamedTensors gradients;
    for (const auto& item : reference->named_parameters()) gradients[item.key()] = item->grad();
    return gradients;
  }
};

double total_norm(const NamedTensors& tensors) {
  double sum = 0;
  for (const auto& entry : tensors) sum += entry.second.square().sum().item<double>();
  return std::sqrt(sum);
}

TEST_CASE("an update follows the mean gradient, whole or accumulated", "[update]") {
  const TwoPairs data;
  const NamedTensors per_token = data.gradient({0.1, ops::Spread::others}, 22);
  CHECK(weight_distance(per_token, data.change("clip_norm: 0")) < 1e-5);
  CHECK(weight_distance(per_token, data.change("clip_norm: 0, micro_batch_tokens: 20")) < 1e-5);
  CHECK(weight_distance(data.gradient({0.3, ops::Spread::all}, 2),
                        data.change("clip_norm: 0, loss_per: sentence, micro_batch_tokens: 1, "
                                    "label_smoothing: 0.3, smoothing_spread: all")) < 1e-4);
}

TEST_CASE("a formula's loss adds its mean over the update's queries and heads", "[update]") {
  // Sources have 3 and 9 tokens, and targets 2 and 20. The mean of s * (h + i) has a slope by s of
  // 1.5 for the heads, plus the mean position.
  corpus::EncodedCorpus corpus;
  for (const auto& [source, target] : {std::pair{3, 2}, {9, 20}}) {
    corpus.add(std::vector<int32_t>(source, 1), std::vector<int32_t>(target, 1));
  }
  const std::string yaml =
      "{layers: 1, d_model: 8, d_ff: 8, attention: {heads: 2, formula: {sites: [encoder, decoder, "
      "source], "
      "parameters: {s: {init: 0}}, loss: progress * s * (h + i)}}}";
  const std::string keys = GENERATE(as<std::string>{}, "", "micro_batch_tokens: 1",
                                    "loss_per: sentence", "consistency: 1");
  CAPTURE(keys);
  const std::shared_ptr<Model> model = make_model(toy_model_settings(yaml), toy_vocabulary, 1);
  const TrainSettings settings =
      train_settings("{optimizer: {type: sgd}, clip_norm: 0, " + keys + "}", yaml);
  Updater(*model, corpus, settings).start(counting(2), 1, 1, /*progress=*/0.25);
  const auto slope = [&](const std::string& site) {
    return -named_weights(*model).at(site + "_attention.formula.s").item<double>();
  };
  CHECK(slope("encoder.0.self") == Approx(0.25 * (1.5 + (3 + 36) / 12.0)));
  CHECK(slope("decoder.0.self") == Approx(0.25 * (1.5 + (1 + 190) / 22.0)));
  CHECK(slope("decoder.0.source") == Approx(0.25 * (1.5 + (1 + 190) / 22.0)));
}

TEST_CASE("clipping caps the norm of all the gradients together", "[update]") {
  const TwoPairs data;
  const double whole = total_norm(data.gradient({0.1, ops::Spread::others}, 22));
  REQUIRE(whole > 0.02);
  CHECK(total_norm(data.change("clip_norm: 0.02")) == Approx(0.02).epsilon(1e-3));
  CHECK(total_norm(data.change("clip_norm: 1000")) == Approx(whole).epsilon(1e-3));
}

TEST_CASE("an L2 penalty is on the matrices alone, and is clipped with the gradient", "[update]") {
  const TwoPairs data;
  NamedTensors expected = data.gradient({0.1, ops::Spread::others}, 22);
  for (const auto& [name, weight] : snapshot(named_weights(*data.fresh()))) {
    if (weight.dim() > 1) expected.at(name) += 2 * 0.3 * weight;
  }
  CHECK(weight_distance(expected, data.change("clip_norm: 0, l2_penalty: 0.3")) < 1e-5);
  CHECK(weight_distance(data.change("clip_norm: 0"), data.change("clip_norm: 0, l2_penalty: 0")) ==
        0);
  const double scale = 0.5 / total_norm(expected);
  REQUIRE(scale < 1);
  for (auto& entry : expected) entry.second *= scale;
  CHECK(weight_distance(expected, data.change("clip_norm: 0.5, l2_penalty: 0.3")) < 1e-5);
}

TEST_CASE("a norm that leaves out the embeddings still scales their step", "[update]") {
  const TwoPairs data;
  NamedTensors expected = data.gradient({0.1, ops::Spread::others}, 22);
  NamedTensors others = expected;
  REQUIRE(others.erase("target_embedding.weight") == 1);
  others.erase("source_embedding.weight");
  REQUIRE(total_norm(others) > 0.02);
  REQUIRE(total_norm(expected) > 1.05 * total_norm(others));
  const double scale = 0.02 / total_norm(others);
  for (auto& entry : expected) entry.second = entry.second * scale;
  CHECK(weight_distance(expected, data.change("clip_norm: 0.02, clip_norm_of: no_embeddings")) <
        1e-6);
}

TEST_CASE("dropout depends on the seed, the update and the micro-batch", "[update]") {
  const corpus::EncodedCorpus pairs = toy_corpus({9});
  const auto model = make_model(toy_model_settings(toy_transformer), toy_vocabulary, 1);
  const auto loss = [&](const std::string& train, int64_t update, const corpus::Batch& batch) {
    const TrainSettings settings = train_settings(train);
    return Updater(*model, pairs, settings).run(batch, update, /*rate=*/0).loss;
  };
  const double first = loss("{}", 1, {0});
  CHECK(loss("{}", 2, {0}) != first);
  CHECK(loss("{seed: 2}", 1, {0}) != first);
  CHECK(loss("{micro_batch_tokens: 9}", 1, {0, 0}) != 2 * first);
  CHECK(loss("{}", 1, {0}) == first);
}

TEST_CASE("consistency penalises the disagreement of two passes, in proportion", "[update]") {
  const corpus::EncodedCorpus pairs = toy_corpus({9, 4});
  const auto model =
      make_model(toy_model_settings(GENERATE(toy_transformer, toy_rnn)), toy_vocabulary, 1);
  const auto loss = [&](int weight) {
    const TrainSettings settings = train_settings(fmt::format("{{consistency: {}}}", weight));
    return Updater(*model, pairs, settings).run(corpus::Batch{0, 1}, 1, /*rate=*/0).loss;
  };
  const double penalty = loss(20) - loss(10);
  CHECK(penalty > 0.01);
  CHECK(loss(40) - loss(10) == Approx(3 * penalty).epsilon(1e-3));
}

TEST_CASE("an update descends the consistency loss it reports, whole or accumulated", "[update]") {
  const corpus::EncodedCorpus pairs = toy_corpus({9, 4});
  const auto model =
      make_model(toy_model_settings(GENERATE(toy_transformer, toy_rnn)), toy_vocabulary, 1);
  const TrainSettings settings = train_settings(fmt::format(
      "{{consistency: 20, optimizer: {{type: sgd}}, clip_norm: 0, micro_batch_tokens: {}}}",
      GENERATE(9, 100)));
  // The same update draws the same masks, so a short step lowers the loss by rate * norm^2.
  const double rate = 1e-4;
  Updater updater(*model, pairs, settings);
  const UpdateReport before = updater.run(corpus::Batch{0, 1}, 1, rate);
  const UpdateReport after = updater.run(corpus::Batch{0, 1}, 1, /*rate=*/0);
  CHECK((before.loss - after.loss) / static_cast<double>(before.target_tokens) ==
        Approx(rate * before.gradient_norm * before.gradient_norm).epsilon(0.02));
}

TEST_CASE("consistency is refused where two passes would be the same", "[update]") {
  for (const char* model : {"{dropout: 0}", "{type: rnn, dropout: 0}"}) {
    CHECK_THAT(refusal([&] { train_settings("{consistency: 1}", model); }),
               Catch::Matchers::ContainsSubstring("set model.dropout above 0"));
    CHECK_NOTHROW(train_settings("{consistency: 0}", model));
  }
  CHECK_NOTHROW(train_settings("{consistency: 1}", "{dropout: 0, activation_dropout: 0.1}"));
  CHECK_NOTHROW(train_settings("{consistency: 1}", "{type: rnn, dropout: 0, output_dropout: 0.1}"));
}

}  // namespace
}  // namespace attnlab::testing
