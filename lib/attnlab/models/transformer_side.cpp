#include <attnlab/models/transformer_side.h>
#include <attnlab/ops/dropout.h>

#include <algorithm>

namespace attnlab {

/// 3.1: self-attention; in the decoder, attention over the source; a feed-forward network.
class TransformerLayer : public Layer {
 public:
  TransformerLayer(const TransformerSettings& settings, Site site, int64_t layer)
      : site_(site), norm_place_(settings.norm), dropout_(settings.dropout) {
    const bool decodes = site == Site::decoder;
    const LayeredAttentions& attentions = settings.attentions;
    own_.self = register_module("self_attention",
                                (decodes ? attentions.decoder : attentions.encoder)[layer].make());
    self_norm_ = register_module("self_norm", settings.make_norm());
    if (decodes && !attentions.source.empty()) {
      own_.source = register_module("source_attention", attentions.source[layer].make());
      // Under pre-norm it feeds only the queries.
      if (norm_place_ == NormPlace::post || attentions.source[layer].reads_queries) {
        source_norm_ = register_module("source_norm", settings.make_norm());
      }
    }
    feed_forward_ = register_module(
        "feed_forward", std::make_shared<FeedForward>(settings.width, settings.feed_forward));
    feed_forward_norm_ = register_module("feed_forward_norm", settings.make_norm());
  }

  const LayerAttentions& attentions() const { return own_; }

  void remember_source(const Packed& encoded, State& state) {
    state.source(this) = own_.source->remember(encoded);
  }

  /// If `looked` is given, it gets the cross-attention's context and weights.
  Tensor forward(Tensor rows, const Layout& layout, const LayerAttentions& with, State& state,
                 Attended* looked) {
    rows = sublayer(rows, self_norm_.get(), [&](const Tensor& input) {
      return with.self->attend_self({input, layout}, state, site_).context;
    });
    if (with.source) {
      rows = sublayer(rows, source_norm_.get(), [&](const Tensor& input) {
        const Probe probe{.wants_weights = looked != nullptr, .packs_weights = true};
        const Attended attended =
            with.source->forward({input, layout}, state.source(this), state, probe);
        if (looked != nullptr) *looked = attended;
        return attended.context;
      });
    }
    return sublayer(rows, feed_forward_norm_.get(),
                    [&](const Tensor& input) { return feed_forward_->forward(input); });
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

  Site site_;
  NormPlace norm_place_;
  double dropout_;
  LayerAttentions own_;
  std::shared_ptr<FeedForward> feed_forward_;
  std::shared_ptr<LayerNorm> self_norm_, source_norm_, feed_forward_norm_;
};

TransformerSide::TransformerSide(torch::nn::Module& owner, const TransformerSettings& settings,
                                 Site site, std::shared_ptr<Embedding> embedding)
    : dropout_(settings.input_dropout), embedding_(std::move(embedding)) {
  const std::string name = site_name(site);
  const int64_t depth = site == Site::encoder ? settings.depth.encoder : settings.depth.decoder;
  const int64_t sets = settings.sharing.sets_in(depth);
  positions_ = owner.register_module(
      name + "_positions", std::make_shared<Positions>(settings.positions, settings.width));
  sets_ = owner.register_module(name, make_stack<TransformerLayer>(sets, [&](int64_t layer) {
                                  return std::make_shared<TransformerLayer>(settings, site, layer);
                                }));
  if (settings.final_norm)
    final_norm_ = owner.register_module(name + "_norm", settings.make_norm());
  share_position_tables(*sets_);
  for (const int64_t set : settings.sharing.sets_of(depth)) {
    LayerAttentions with = (*sets_)[set].attentions();
    for (std::shared_ptr<Attention>* attention : {&with.self, &with.source}) {
      if (sets < depth && *attention) *attention = make_use(**attention, std::ssize(layers_));
    }
    layers_.emplace_back(&(*sets_)[set], with);
  }
}

Packed TransformerSide::embed(const Packed& tokens, const State& state) const {
  const Tensor rows =
      positions_->forward(embedding_->forward(tokens.rows), tokens.layout, state.step);
  return {ops::dropout(rows, positions_->is_training() ? dropout_ : 0), tokens.layout};
}

Tensor TransformerSide::run(const Packed& embedded, State& state, Attended* looked) const {
  Tensor rows = embedded.rows;
  for (const auto& [layer, with] : layers_) {
    const bool top = &with == &layers_.back().second;
    rows = layer->forward(rows, embedded.layout, with, state, top ? looked : nullptr);
  }
  state.from_below.clear();
  return final_norm_ ? final_norm_->forward(rows) : rows;
}

void TransformerSide::remember_source(const Packed& encoded, State& state) const {
  for (const auto& layer : *sets_) layer->remember_source(encoded, state);
}

AttentionSite TransformerSide::describe(Site site) const {
  std::vector<Attention*> layers;
  layers.reserve(layers_.size());
  for (const auto& [layer, with] : layers_)
    layers.push_back((site == Site::source ? with.source : with.self).get());
  return {site_name(site), std::ranges::all_of(layers, &Attention::has_fused_form), layers};
}

TransformerSettings read_transformer_settings(config::Section model, const Depth& depth,
                                              bool has_prefix) {
  TransformerSettings settings;
  settings.depth = depth;
  settings.width = model.integer("d_model", 512, width_range, "The width of every layer's output");
  settings.sharing = read_layer_sharing(model, settings.depth);
  settings.feed_forward = read_feed_forward(model);
  model.follows_data({"dropout"});
  settings.dropout = model.number("dropout", 0.1, config::fraction,
                                  "Dropout on embeddings and on each sublayer's output");
  settings.input_dropout =
      model.optional_number("input_dropout", config::fraction, "Overrides `dropout` on embeddings")
          .value_or(settings.dropout);
  settings.norm = model.choice(
      "norm", NormPlace::post, {{"post", NormPlace::post}, {"pre", NormPlace::pre}},
      "post normalises each residual sum, as in the paper, and pre each sublayer's input");
  settings.norm_type =
      model.choice("norm_type", NormType::layer,
                   {{"layer", NormType::layer}, {"rms", NormType::rms}}, "LayerNorm, or RMSNorm");
  settings.final_norm = model.flag("final_norm", settings.norm == NormPlace::pre,
                                   "Normalise each side's output; by default under pre-norm");
  settings.norm_eps = model.number("norm_eps", 1e-6, config::positive, "The norms' epsilon");
  settings.embeddings = read_embedding_settings(model, {.width = settings.width});
  settings.scales_output = model.flag(
      "scale_output", false, "Divide the output layer's input by the square root of its width");
  settings.positions = read_position_settings(model);

  const config::Section attention = model.section("attention");
  const LayerSharing& sharing = settings.sharing;
  settings.attentions = read_layered_attentions(
      attention,
      {settings.width, sharing.sets_in(depth.encoder), sharing.sets_in(depth.decoder), has_prefix});
  require_layers_to_join(attention, Site::encoder, settings.attentions.encoder,
                         sharing.sets_of(depth.encoder));
  require_layers_to_join(attention, Site::decoder, settings.attentions.decoder,
                         sharing.sets_of(depth.decoder));
  return settings;
}

ModelSettings TransformerSettings::of_model() const {
  return {.width = width,
          .tying = embeddings.tying,
          .longest_input = positions.table_size,
          .has_dropout = dropout > 0 || input_dropout > 0 || feed_forward.dropout > 0,
          .reads_progress = attentions.reads_progress(),
          .construct = {},
          .initializer = {.depths = {{site_name(Site::encoder), depth.encoder},
                                     {site_name(Site::decoder), depth.decoder}}}};
}

}  // namespace attnlab
