#include <attnlab/base/error.h>
#include <attnlab/layers/embedding.h>
#include <attnlab/ops/rows.h>
#include <fmt/format.h>

#include <cmath>

namespace attnlab {
namespace {

/// Holds whichever of the output's weight and bias are its own.
struct OutputParameters : Layer {
  using Layer::add_parameter;
};

}  // namespace

Embedding::Embedding(int64_t size, int64_t width, double scale)
    : weight_(add_parameter("weight", {size, width}, Role::embedding)), scale_(scale) {}

Tensor Embedding::forward(const Tensor& tokens) const {
  return ops::gather_rows(weight_, tokens, scale_);
}

EmbeddingSettings read_embedding_settings(config::Section model, EmbeddingSettings defaults) {
  return {
      .width = defaults.width,
      .tying = model.choice("tie_embeddings", defaults.tying,
                            {{"none", Tying::none},
                             {"output", Tying::output},
                             {"input", Tying::input},
                             {"all", Tying::all}},
                            "What shares the target embedding's matrix: the output layer, the "
                            "source's embedding (input), both or neither"),
      .scaled = model.flag("scale_embeddings", defaults.scaled,
                           "Multiply embeddings by the square root of their width"),
      .output_bias =
          model.flag("output_bias", defaults.output_bias, "Give the output layer a bias"),
  };
}

TokenLayers::TokenLayers(torch::nn::Module& owner, const EmbeddingSettings& settings,
                         VocabularySizes sizes, int64_t feature_width) {
  if (ties_source(settings.tying) && sizes.source != sizes.target) {
    throw InputError(
        fmt::format("cannot tie vocabularies of {} and {} tokens", sizes.source, sizes.target));
  }
  const double scale = settings.scaled ? std::sqrt(static_cast<double>(settings.width)) : 1;
  const auto embedding = [&](const char* name, int64_t size) {
    return owner.register_module(name, std::make_shared<Embedding>(size, settings.width, scale));
  };
  target = embedding("target_embedding", sizes.target);
  source = ties_source(settings.tying) ? target : embedding("source_embedding", sizes.source);

  const auto own = owner.register_module("output", std::make_shared<OutputParameters>());
  output.weight =
      ties_output(settings.tying)
          ? target->weight()
          : own->add_parameter("weight", {sizes.target, feature_width}, Role::embedding);
  if (settings.output_bias) output.bias = own->add_parameter("bias", {sizes.target}, Role::bias);
}

}  // namespace attnlab
