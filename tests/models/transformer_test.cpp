#include <attention/score_equations.h>
#include <models/tiny_models.h>
#include <torch/nn/modules/transformerlayer.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

/// Section 3.5, an element at a time.
Tensor sinusoid_table(int64_t count, int64_t width, bool halves = false) {
  std::vector<float> table;
  for (int64_t position = 0; position < count; ++position) {
    for (int64_t column = 0; column < width; ++column) {
      const int64_t i = halves ? column % (width / 2) : column / 2;
      const bool sine = halves ? column < width / 2 : column % 2 == 0;
      const double angle = position / std::pow(10000.0, 2.0 * i / width);
      table.push_back(static_cast<float>(sine ? std::sin(angle) : std::cos(angle)));
    }
  }
  return at::tensor(table).view({count, width});
}

// LibTorch's layers are handed our tensors, so that their gradients reach our parameters.
template <typename TorchModule>
void lend(const Weights& ours, TorchModule& theirs) {
  theirs->weight = ours["weight"];
  theirs->bias = ours["bias"];
}

void lend_attention(const Weights& ours, torch::nn::MultiheadAttention& theirs) {
  theirs->in_proj_weight =
      at::cat({ours["query.weight"], ours["key.weight"], ours["value.weight"]});
  theirs->in_proj_bias = at::cat({ours["query.bias"], ours["key.bias"], ours["value.bias"]});
  lend(ours.under("output"), theirs->out_proj);
}

template <typename TorchLayer>
void lend_shared_parts(const Weights& ours, TorchLayer& theirs) {
  lend_attention(ours.under("self_attention"), theirs.self_attn);
  lend(ours.under("self_norm"), theirs.norm1);
  lend(ours.under("feed_forward.expand"), theirs.linear1);
  lend(ours.under("feed_forward.contract"), theirs.linear2);
}

TEST_CASE("the Transformer's output and gradients are those of LibTorch's layers",
          "[transformer]") {
  using namespace torch::nn;
  const auto model = scrambled_model(transformer_with("norm_eps: 1e-5, attention: {heads: 4}"));
  const Weights weights(*model);
  const TokenEquations tokens{weights};
  const Tensor expected = for_tiny_pairs([&](const Tensor& source, const Tensor& previous) {
    const int64_t length = previous.size(0);
    Tensor memory = (tokens.source(source) + sinusoid_table(source.size(0), 16)).unsqueeze(1);
    Tensor rows = (tokens.target(previous) + sinusoid_table(length, 16)).unsqueeze(1);
    for (const int64_t index : {0, 1}) {
      const Weights ours = weights.under("encoder", index);
      TransformerEncoderLayerImpl layer(TransformerEncoderLayerOptions(16, 4).dropout(0));
      lend_shared_parts(ours, layer);
      lend(ours.under("feed_forward_norm"), layer.norm2);
      memory = layer.forward(memory);
    }
    for (const int64_t index : {0, 1}) {
      const Weights ours = weights.under("decoder", index);
      TransformerDecoderLayerImpl layer(TransformerDecoderLayerOptions(16, 4).dropout(0));
      lend_shared_parts(ours, layer);
      lend_attention(ours.under("source_attention"), layer.multihead_attn);
      lend(ours.under("source_norm"), layer.norm2);
      lend(ours.under("feed_forward_norm"), layer.norm3);
      rows = layer.forward(rows, memory, at::full({length, length}, -INFINITY).triu(1));
    }
    return tokens.logits(rows.squeeze(1));
  });
  check_value_and_gradients(*model, expected, [&] { return forced_logits(*model); });
}

/// What some keys should mean.
struct TransformerReading {
  std::string keys;
  bool pre_norm = false;
  bool final_norm = false;
  double eps = 1e-6;
  std::string positions = "interleaved";
  bool scaled = true;
  AttentionForm encoder = {"scaled_dot", 8};
  AttentionForm decoder = {"scaled_dot", 8, true};
  AttentionForm source = {"scaled_dot", 8};
};

/// The encoder, or, given its output, the decoder.
Tensor side_equations(const TransformerReading& reading, const Weights& model, Tensor x,
                      const Tensor& memory = {}) {
  const std::string side = memory.defined() ? "decoder" : "encoder";
  if (reading.positions == "learned") {
    x = x + model[side + "_positions.weight"].narrow(0, 0, x.size(0));
  } else if (reading.positions != "none") {
    x = x + sinusoid_table(x.size(0), x.size(1), reading.positions == "halves");
  }
  for (const int64_t index : {0, 1}) {
    const Weights layer = model.under(side, index);
    const auto sublayer = [&](const char* norm_name, const auto& f) {
      const Weights norm = layer.under(norm_name);
      x = reading.pre_norm ? x + f(norm.layer_norm(x, reading.eps))
                           : norm.layer_norm(x + f(x), reading.eps);
    };
    sublayer("self_norm", [&](const Tensor& y) {
      const AttentionForm& form = memory.defined() ? reading.decoder : reading.encoder;
      return attention_equations(form, layer.under("self_attention"), y, y).context;
    });
    if (memory.defined()) {
      sublayer("source_norm", [&](const Tensor& y) {
        return attention_equations(reading.source, layer.under("source_attention"), y, memory)
            .context;
      });
    }
    sublayer("feed_forward_norm", [&](const Tensor& y) {
      const Weights network = layer.under("feed_forward");
      return network.under("contract").affine(network.under("expand").affine(y).relu());
    });
  }
  return reading.final_norm ? model.under(side + "_norm").layer_norm(x, reading.eps) : x;
}

TEST_CASE("each reading of the Transformer follows its equations", "[transformer]") {
  const std::vector<TransformerReading> readings{
      {.keys = "tie_embeddings: all"},
      {.keys = "norm: pre, sinusoids: halves",
       .pre_norm = true,
       .final_norm = true,
       .positions = "halves"},
      {.keys = "norm: pre, final_norm: false, positions: none",
       .pre_norm = true,
       .positions = "none"},
      {.keys = "final_norm: true, norm_eps: 0.5, attention: {bias: false}",
       .final_norm = true,
       .eps = 0.5},
      {.keys = "positions: learned, max_positions: 8, scale_embeddings: false, tie_embeddings: "
               "none, output_bias: true",
       .positions = "learned",
       .scaled = false},
      {.keys = "attention: {score: additive, heads: 2, encoder: {score: general, heads: 1}, "
               "source: {score: cosine, d_k: 3, d_v: 5}}",
       .encoder = {"general", 1},
       .decoder = {"additive", 2, true},
       .source = {"cosine", 2}},
  };
  for (const TransformerReading& reading : readings) {
    CAPTURE(reading.keys);
    const auto model = scrambled_model(transformer_with(reading.keys));
    const Weights weights(*model);
    const TokenEquations tokens{weights, reading.scaled};
    const Tensor expected = for_tiny_pairs([&](const Tensor& source, const Tensor& previous) {
      const Tensor memory = side_equations(reading, weights, tokens.source(source));
      return tokens.logits(side_equations(reading, weights, tokens.target(previous), memory));
    });
    check_value_and_gradients(*model, expected, [&] { return forced_logits(*model); });
  }
}

TEST_CASE("biases and tying change the base model's parameters by their exact sizes",
          "[transformer]") {
  constexpr int64_t base_parameters = 63'082'496;
  constexpr int64_t embedding_parameters = 37'000 * 512;
  const auto count = [](const std::string& keys) {
    return settings_from(keys).construct({37'000, 37'000})->parameter_count();
  };
  CHECK(count("tie_embeddings: all, attention: {bias: false}") == base_parameters - 18 * 4 * 512);
  CHECK(count("tie_embeddings: all, output_bias: true") == base_parameters + 37'000);
  CHECK(count("") == base_parameters + embedding_parameters);
  CHECK(count("tie_embeddings: none") == base_parameters + 2 * embedding_parameters);
}

}  // namespace
}  // namespace attnlab::testing
