#include <models/tiny_models.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <map>
#include <numbers>

namespace attnlab::testing {
namespace {

Weights first_weights(const std::string& keys, uint64_t seed = 1) {
  ops::configure_runtime(1);
  return Weights(*make_model(settings_from(keys), {200, 200}, seed));
}

// With 4,000 numbers or more, 5% is over four standard errors of a deviation.
bool has_deviation(const Tensor& weight, double deviation) {
  return std::abs(weight.square().mean().sqrt().item<double>() / deviation - 1) < 0.05 &&
         std::abs(weight.mean().item<double>()) < 0.1 * deviation;
}

bool is_uniform(const Tensor& weight, double bound) {
  return has_deviation(weight, bound / std::numbers::sqrt3) &&
         weight.abs().max().item<double>() < 1.0001 * bound;
}

bool is_normal(const Tensor& weight, double deviation) {
  return has_deviation(weight, deviation) && weight.abs().max().item<double>() > 3 * deviation;
}

bool is_all(const Tensor& weight, double value) { return weight.eq(value).all().item<bool>(); }

TEST_CASE("each of the Transformer's initialisations has its distributions", "[init]") {
  const double square = std::sqrt(6.0 / (64 + 64)), oblong = std::sqrt(6.0 / (64 + 256));
  for (const std::string scheme : {"", "init: xavier", "init: kaiming"}) {
    CAPTURE(scheme);
    const Weights model = first_weights("layers: 1, d_model: 64, d_ff: 256, " + scheme);
    const Weights layer = model.under("decoder.0");
    const double gain = scheme.empty() ? 0.7 : 1;
    for (const std::string name : {"query", "key", "value"}) {
      CHECK(is_uniform(layer["source_attention." + name + ".weight"], gain * square));
    }
    CHECK(is_uniform(layer["self_attention.output.weight"], square));
    CHECK(is_uniform(layer["feed_forward.expand.weight"],
                     scheme == "init: kaiming" ? std::sqrt(6.0 / 64) : gain * oblong));
    CHECK(is_uniform(layer["feed_forward.contract.weight"], gain * oblong));
    CHECK(is_normal(model["source_embedding.weight"], 1.0 / 8));
    CHECK(is_all(layer["feed_forward.expand.bias"], 0));
    CHECK(is_all(layer["self_norm.weight"], 1));
    CHECK(is_all(layer["self_norm.bias"], 0));
  }
}

TEST_CASE("joint Xavier takes an attention's projections of one input as one matrix", "[init]") {
  const Weights layer =
      first_weights("layers: 1, d_model: 64, d_ff: 256, init: joint_xavier").under("decoder.0");
  const std::map<std::string, double> rows{
      {"self_attention.query", 192},   {"self_attention.key", 192},
      {"self_attention.value", 192},   {"self_attention.output", 64},
      {"source_attention.query", 64},  {"source_attention.key", 128},
      {"source_attention.value", 128}, {"feed_forward.expand", 256}};
  for (const auto& [name, count] : rows) {
    CAPTURE(name);
    CHECK(is_uniform(layer[name + ".weight"], std::sqrt(6 / (64 + count))));
  }
}

TEST_CASE("GPT-2's initialisation narrows each sublayer's last matrix", "[init]") {
  const std::string sharing = GENERATE("false", "true");
  const Weights model =
      first_weights("layers: 2, d_model: 64, d_ff: 256, init: gpt2, share_layers: " + sharing);
  CHECK(is_normal(model["source_embedding.weight"], 0.02));
  const char* top = sharing == "true" ? "encoder.0" : "encoder.1";
  for (const auto& [side, sublayers] : {std::pair{top, 4}, {"decoder.0", 6}}) {
    const Weights layer = model.under(side);
    CHECK(is_normal(layer["self_attention.query.weight"], 0.02));
    CHECK(is_normal(layer["feed_forward.expand.weight"], 0.02));
    CHECK(is_normal(layer["self_attention.output.weight"], 0.02 / std::sqrt(sublayers)));
    CHECK(is_normal(layer["feed_forward.contract.weight"], 0.02 / std::sqrt(sublayers)));
    CHECK(is_all(layer["feed_forward.contract.bias"], 0));
  }
}

TEST_CASE("Bahdanau's initialisation is his appendix's", "[init]") {
  const Weights decoder =
      first_weights("type: rnn, d_embed: 64, d_hidden: 64, cell: bahdanau_gru, init: bahdanau")
          .under("decoder");
  const Tensor blocks =
      at::cat({decoder["cells.0.gates.weight"], decoder["cells.0.candidate.weight"]});
  for (const Tensor& block : blocks.split(64)) CHECK(gap(block.mm(block.t()), at::eye(64)) < 1e-4);
  CHECK(is_normal(decoder["attention.score.query.0.weight"], 0.001));
  CHECK(is_normal(decoder["attention.score.key.0.weight"], 0.001));
  CHECK(is_all(decoder["attention.score.vector"], 0));
  CHECK(is_all(decoder["cells.0.input.bias"], 0));
  CHECK(is_normal(decoder["cells.0.input.weight"], 0.01));
}

TEST_CASE("LeCun's initialisation counts an embedding's pieces as its inputs", "[init]") {
  const Weights model =
      first_weights("type: rnn, d_embed: 64, d_hidden: 128, tie_embeddings: none, init: lecun");
  CHECK(is_normal(model["source_embedding.weight"], 1 / std::sqrt(200)));
  CHECK(is_normal(model["target_embedding.weight"], 1 / std::sqrt(200)));
  CHECK(is_normal(model["output.weight"], 1.0 / 8));
  CHECK(is_normal(model["decoder.cells.0.input.weight"], 1.0 / 8));
  for (const Tensor& block : model["decoder.cells.0.state.weight"].split(128)) {
    CHECK(gap(block.mm(block.t()), at::eye(128)) < 1e-4);
  }
}

TEST_CASE("the uniform initialisation covers every weight", "[init]") {
  const auto model = make_model(
      settings_from(
          "type: rnn, d_embed: 64, d_hidden: 64, cell: lstm, init: uniform, init_range: 0.08"),
      {200, 200}, 1);
  for (const auto& parameter : model->named_parameters()) {
    CAPTURE(parameter.key());
    CHECK(std::abs(parameter->abs().max().item<double>() - 0.075) <= 0.00501);
    if (parameter->numel() > 4000) CHECK(is_uniform(*parameter, 0.08));
  }
}

TEST_CASE("a first weight depends only on the seed and its name", "[init]") {
  const std::string name = "decoder.1.feed_forward.expand.weight";
  const Weights model = first_weights(transformer_with(""));
  const std::string other = transformer_with("encoder_layers: 1, attention: {score: additive}");
  CHECK(model[name].equal(first_weights(other)[name]));
  CHECK_FALSE(model[name].equal(first_weights(transformer_with(""), 2)[name]));
  CHECK_FALSE(model[name].equal(model["decoder.0.feed_forward.expand.weight"]));
  CHECK_FALSE(model[name].equal(model["encoder.1.feed_forward.expand.weight"]));
}

}  // namespace
}  // namespace attnlab::testing
