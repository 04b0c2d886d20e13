#include <ATen/ATen.h>
#include <attnlab/attention/projections.h>
#include <attnlab/ops/gate.h>
#include <attnlab/ops/mode.h>

#include <cmath>

namespace attnlab {
namespace {

Tensor projected(const std::shared_ptr<Linear>& projection, const Tensor& rows) {
  return projection ? projection->forward(rows) : rows;
}

/// QK-norm, in Gemma 3's form: RMSNorm within each head, with one gain for all of them.
Tensor normed_heads(const std::shared_ptr<LayerNorm>& norm, const Tensor& rows) {
  return norm ? norm->forward(rows.reshape({-1, norm->width()})).view(rows.sizes()) : rows;
}

}  // namespace

InputMaps::InputMaps(torch::nn::Module& owner, const StandardSettings& settings)
    : kv_heads_(settings.kv_heads), reads_keys_(settings.score.traits.reads_keys) {
  const auto add = [&](const char* name, int64_t in, int64_t out) {
    return owner.register_module(name, make_linear(in, out, settings.bias, Role::inner));
  };
  const auto add_norm = [&](const char* name, int64_t width) {
    return owner.register_module(name, std::make_shared<LayerNorm>(width, 1e-6, NormType::rms));
  };
  const AttentionShape& shape = settings.shape;
  if (settings.projections) {
    const int64_t source = settings.kv_rank > 0 ? settings.kv_rank : shape.memory;
    if (settings.heads_read_queries()) {
      query_ = add("query", shape.query, settings.heads * settings.query_width);
    }
    if (reads_keys_)
      key_ = add("key", source, kv_heads_ * (settings.key_width - settings.rotary_width));
    value_ = add("value", source, kv_heads_ * settings.value_width);
  }
  if (settings.kv_rank > 0) {
    latent_ = add("latent", shape.memory, settings.kv_rank);
    latent_norm_ = add_norm("latent_norm", settings.kv_rank);
  }
  if (settings.rotary_width > 0)
    rotary_key_ = add("rotary_key", shape.memory, settings.rotary_width);
  if (settings.qk_norm) {
    query_norm_ = add_norm("query_norm", settings.query_width);
    key_norm_ = add_norm("key_norm", settings.key_width);
  }
}

Tensor InputMaps::queries(const Tensor& rows) const {
  return normed_heads(query_norm_, projected(query_, rows));
}

// DeepSeek-AI (2024): keys and values come from one narrow latent. The part of a key that rotary
// positions turn bypasses it, and is one for all heads.
Memory InputMaps::keys_and_values(const Packed& rows) const {
  const Tensor source = latent_ ? latent_norm_->forward(latent_->forward(rows.rows)) : rows.rows;
  const Tensor values = projected(value_, source);
  if (!reads_keys_) return {{}, values, rows.layout};
  Tensor keys = projected(key_, source);
  if (rotary_key_) {
    const Tensor turned = rotary_key_->forward(rows.rows).unsqueeze(1).expand({-1, kv_heads_, -1});
    keys = at::cat({keys.unflatten(1, {kv_heads_, -1}), turned}, 2).flatten(1);
  }
  return {normed_heads(key_norm_, keys), values, rows.layout};
}

HeadSubtraction::HeadSubtraction(const StandardSettings& settings)
    : first_lambda_(0.8 - 0.6 * std::exp(-0.3 * static_cast<double>(settings.shape.layer - 1))),
      width_(2 * settings.value_width),
      vectors_(add_parameter("vectors", {4, settings.key_width}, FirstValue{.deviation = 0.1})) {}

/// exp(u1 . w1) - exp(u2 . w2) + the first lambda
Tensor HeadSubtraction::lambda() const {
  const std::vector<Tensor> sides = vectors_.chunk(2);
  const std::vector<Tensor> terms = (sides[0] * sides[1]).sum(1).exp().unbind();
  return terms[0] - terms[1] + first_lambda_;
}

// The difference is taken as a product with [I, -lambda I], which is quicker than picking heads
// apart.
Tensor HeadSubtraction::of_sums(const Tensor& sums) const {
  const Tensor identity = at::eye(width_, vectors_.options());
  const ops::Affine subtraction{at::cat({identity, identity * -lambda()}, 1)};
  const Tensor difference = ops::linear(sums.reshape({-1, 2 * width_}), subtraction);
  const Tensor gain = at::full({width_}, 1 - first_lambda_, vectors_.options());
  return ops::layer_norm(difference, {gain, {}, 1e-5}).view({sums.size(0), -1});
}

Tensor HeadSubtraction::of_weights(const Tensor& weights) const {
  const std::vector<Tensor> maps = weights.unflatten(1, {-1, 2}).unbind(2);
  return maps[0] - lambda() * maps[1];
}

OutputMaps::OutputMaps(torch::nn::Module& owner, const StandardSettings& settings) {
  using Gate = StandardSettings::Gate;
  const int64_t width = settings.heads * settings.value_width;
  if (settings.projections) {
    output_ =
        owner.register_module("output", make_linear(width, settings.shape.query, settings.bias));
  }
  if (settings.gate != Gate::none) {
    const int64_t gates = settings.gate == Gate::head ? settings.output_heads() : width;
    gate_ = owner.register_module("gate",
                                  make_linear(settings.shape.query, gates, Bias::no, Role::inner));
  }
  if (settings.differential) {
    difference_ = owner.register_module("difference", std::make_shared<HeadSubtraction>(settings));
  }
}

Attended OutputMaps::finish_heads(Attended heads, const Tensor& inputs) const {
  if (difference_) {
    heads.context = difference_->of_sums(heads.context);
    if (heads.weights.defined()) heads.weights = difference_->of_weights(heads.weights);
  }
  // Qiu et al. (2025).
  if (gate_) heads.context = ops::gate(gate_->forward(inputs), ops::Curve::sigmoid, heads.context);
  return heads;
}

}  // namespace attnlab
