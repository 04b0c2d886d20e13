// "Attention Is All You Need" (Vaswani et al., 2017). Section numbers are the paper's.
#include <attnlab/attention/sites.h>
#include <attnlab/layers/norm.h>
#include <attnlab/layers/positions.h>
#include <attnlab/layers/stack.h>
#include <attnlab/models/depth.h>
#include <attnlab/models/transformer.h>
#include <attnlab/ops/dropout.h>

#include <algorithm>

namespace attnlab {
namespace {

enum class NormPlace : uint8_t { post, pre };

struct TransformerSettings {
  Depth depth;
  int64_t width = 0;
  int64_t feed_forward_width = 0;
  double dropout = 0;
  double activation_dropout = 0;
  NormPlace norm = NormPlace::post;
  bool final_norm = false;
  double norm_eps = 0;
  EmbeddingSettings embeddings;
  PositionSettings positions;
  LayeredAttentions attentions;

  std::shared_ptr<LayerNorm> make_norm() const {
    return std::make_shared<LayerNorm>(width, norm_eps);
  }
};

/// 3.3: max(0, x W1 + b1) W2 + b2
class FeedForward : public Layer {
 public:
  explicit FeedForward(const TransformerSettings& settings)
      : expand_(register_module("expand", make_linear(settings.width, settings.feed_forward_width,
                                                      Bias::yes, Role::before_relu))),
        contract_(register_module("contract", make_linear(settings.feed_forward_width,
                                                          settings.width, Bias::yes, Role::inner))),
        dropout_(settings.activation_dropout) {}

  Tensor forward(const Tensor& rows) const {
    const Tensor hidden = expand_->forward(rows, ops::Activation::relu);
    return contract_->forward(ops::dropout(hidden, in_training(dropout_)));
  }

 private:
  std::shared_ptr<Linear> expand_, contract_;
  double dropout_;
};

/// 3.1: self-attention; in the decoder, attention over the source; a feed-forward network.
class TransformerLayer : public Layer {
 public:
  TransformerLayer(const TransformerSettings& settings, Site site, int64_t layer)
      : norm_place_(settings.norm), dropout_(settings.dropout) {
    const bool decodes = site == Site::decoder;
    const LayeredAttentions& attentions = settings.attentions;
    self_attention_ = register_module(
        "self_attention", (decodes ? attentions.decoder : attentions.encoder)[layer].make());
    self_norm_ = register_module("self_norm", settings.make_norm());
    if (decodes) {
      source_attention_ = register_module("source_attention", attentions.source[layer].make());
      // Under pre-norm it feeds only the queries.
      if (norm_place_ == NormPlace::post || attentions.source[layer].reads_queries) {
        source_norm_ = register_module("source_norm", settings.make_norm());
      }
    }
    feed_forward_ = register_module("feed_forward", std::make_shared<FeedForward>(settings));
    feed_forward_norm_ = register_module("feed_forward_norm", settings.make_norm());
  }

  void remember_source(const Packed& encoded, State& state) {
    state.source(this) = source_attention_->remember(encoded);
  }

  Tensor forward(Tensor rows, const Layout& layout, State& state) {
    rows = sublayer(rows, self_norm_.get(), [&](const Tensor& input) {
      Memory memory = self_attention_->remember({input, layout});
      if (source_attention_) memory = state.extend_history(this, memory);
      return self_attention_->forward({input, layout}, memory, state).context;
    });
    if (source_attention_) {
      rows = sublayer(rows, source_norm_.get(), [&](const Tensor& input) {
        return source_attention_->forward({input, layout}, state.source(this), state).context;
      });
    }
    return sublayer(rows, feed_forward_norm_.get(),
                    [&](const Tensor& input) { return feed_forward_->forward(input); });
  }

  Attention& attention_at(Site site) const {
    return site == Site::source ? *source_attention_ : *self_attention_;
  }

 private:
  /// 3.1 and 5.4: LayerNorm(x + Dropout(Sublayer(x))); or, under pre-norm,
  /// x + Dropout(Sublayer(LayerNorm(x))), where the sum stays in float32.
  template <typename Sublayer>
  Tensor sublayer(const Tensor& rows, const LayerNorm* norm, const Sublayer& compute) const {
    if (norm_place_ == NormPlace::post) return norm->forward(rows, compute(rows), dropout_);
    return ops::add_dropout(rows, compute(norm ? norm->forward(rows) : rows),
                            in_training(dropout_));
  }

  NormPlace norm_place_;
  double dropout_;
  std::shared_ptr<Attention> self_attention_, source_attention_;
  std::shared_ptr<FeedForward> feed_forward_;
  std::shared_ptr<LayerNorm> self_norm_, source_norm_, feed_forward_norm_;
};

class Transformer : public Model {
 public:
  Transformer(const TransformerSettings& settings, VocabularySizes sizes)
      : tokens_(*this, settings.embeddings, sizes, settings.width),
        dropout_(settings.dropout),
        encoder_(add_side(settings, Site::encoder, settings.depth.encoder, tokens_.source)),
        decoder_(add_side(settings, Site::decoder, settings.depth.decoder, tokens_.target)) {}

  State encode(const Packed& source) override {
    State state;
    const Packed encoded{run(encoder_, source, state), source.layout};
    for (const auto& layer : *decoder_.layers) layer->remember_source(encoded, state);
    return state;
  }

  Tensor decode(const Packed& previous, State& state) override {
    Tensor features = run(decoder_, previous, state);
    state.step += previous.layout.longest();
    return features;
  }

  const ops::Affine& output() const override { return tokens_.output; }

  std::vector<AttentionSite> sites() const override {
    const auto describe = [](Site site, const Side& side) {
      std::vector<Attention*> layers;
      for (const auto& layer : *side.layers) layers.push_back(&layer->attention_at(site));
      return AttentionSite{site_name(site), std::ranges::all_of(layers, &Attention::has_fused_form),
                           layers};
    };
    return {describe(Site::encoder, encoder_), describe(Site::decoder, decoder_),
            describe(Site::source, decoder_)};
  }

 private:
  struct Side {
    std::shared_ptr<Embedding> embedding;
    std::shared_ptr<Positions> positions;
    std::shared_ptr<Stack<TransformerLayer>> layers;
    std::shared_ptr<LayerNorm> final_norm;
  };

  Side add_side(const TransformerSettings& settings, Site site, int64_t depth,
                std::shared_ptr<Embedding> embedding) {
    const std::string name = site_name(site);
    const auto make_layer = [&](int64_t layer) {
      return std::make_shared<TransformerLayer>(settings, site, layer);
    };
    return {std::move(embedding),
            register_module(name + "_positions",
                            std::make_shared<Positions>(settings.positions, settings.width)),
            register_module(name, make_stack<TransformerLayer>(depth, make_layer)),
            settings.final_norm ? register_module(name + "_norm", settings.make_norm()) : nullptr};
  }

  /// 3.4, 3.5 and 5.4: embeddings plus positions, under dropout; then the layers.
  Tensor run(const Side& side, const Packed& tokens, State& state) {
    Tensor rows = side.embedding->forward(tokens.rows);
    rows = side.positions->forward(rows, tokens.layout, state.step);
    rows = ops::dropout(rows, in_training(dropout_));
    for (const auto& layer : *side.layers) rows = layer->forward(rows, tokens.layout, state);
    return side.final_norm ? side.final_norm->forward(rows) : rows;
  }

  TokenLayers tokens_;
  double dropout_;
  Side encoder_, decoder_;
};

}  // namespace

ModelSettings read_transformer(config::Section model) {
  TransformerSettings settings;
  settings.depth = read_depth(model, 6);
  settings.width = model.integer("d_model", 512, kWidths, "The width of every layer's output");
  settings.feed_forward_width =
      model.integer("d_ff", 2048, kWidths, "The feed-forward networks' inner width");
  settings.dropout = model.number("dropout", 0.1, config::fraction,
                                  "Dropout on embeddings and on each sublayer's output");
  settings.activation_dropout =
      model.number("activation_dropout", 0, config::fraction, "Dropout after the ReLU");
  settings.norm =
      model.choice("norm", NormPlace::post, {{"post", NormPlace::post}, {"pre", NormPlace::pre}},
                   "Normalise each residual sum, as in the paper, or each sublayer's input");
  settings.final_norm = model.flag("final_norm", settings.norm == NormPlace::pre,
                                   "Normalise each side's output; by default under pre-norm");
  settings.norm_eps = model.number("norm_eps", 1e-6, config::positive, "LayerNorm's epsilon");
  settings.embeddings = read_embedding_settings(model, {.width = settings.width});
  settings.positions = read_position_settings(model);
  settings.attentions = read_layered_attentions(model.section("attention"), settings.width,
                                                settings.depth.encoder, settings.depth.decoder);

  return {.width = settings.width,
          .tying = settings.embeddings.tying,
          .longest_input = settings.positions.table_size,
          .has_dropout = settings.dropout > 0 || settings.activation_dropout > 0,
          .construct = [settings](VocabularySizes sizes) {
            return std::make_shared<Transformer>(settings, sizes);
          }};
}

}  // namespace attnlab
