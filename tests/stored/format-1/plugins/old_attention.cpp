// Whole attentions, as a user of release 0.1.0 could write them.
// Only a changelog's upgrade step may change this file. It must give the stored results.
#include <attnlab/attention/attention.h>

#include <cmath>
#include <utility>

namespace {

using namespace attnlab;

/// Multi-head attention from the public ops.
class HandmadeAttention : public Attention {
 public:
  struct Settings {
    int64_t heads;
    double dropout;
    bool rectify;
  };

  static Settings read(config::Section site, const AttentionShape& shape) {
    const Settings settings{
        site.integer("heads", shape.recurrent ? 1 : 2, config::between(1, 64), "Attention heads"),
        site.number("dropout", 0, config::fraction, "Dropout on the weights"),
        site.flag("rectify", false, "Put a ReLU on the values")};
    site.require(shape.query % settings.heads == 0, "heads",
                 std::string("the heads must divide the width at ") + site_name(shape.site));
    return settings;
  }

  HandmadeAttention(const AttentionShape& shape, const Settings& settings)
      : settings_(settings),
        causal_(shape.site == Site::decoder),
        scale_(std::sqrt(static_cast<double>(settings.heads) / static_cast<double>(shape.query))),
        query_(register_module("query",
                               make_linear(shape.query, shape.query, Bias::yes, Role::inner))),
        key_(register_module("key", make_linear(shape.memory, shape.query, Bias::no, Role::inner))),
        value_{.weight = add_parameter("value", {shape.query, shape.memory}, Role::before_relu),
               .bias = add_parameter("value_bias", {shape.query}, Role::bias)} {}

  Memory remember(const Packed& rows) override {
    const auto activation = settings_.rectify ? ops::Activation::relu : ops::Activation::none;
    return {.keys = key_->forward(rows.rows),
            .values = ops::linear(rows.rows, value_, activation),
            .layout = rows.layout};
  }

  Attended attend(const Packed& queries, const Memory& memory, State& state) override {
    std::vector<int64_t> sentences = counting(queries.layout.size());
    for (int64_t& sentence : sentences) sentence /= queries.layout.size() / memory.layout.size();
    const ops::Pairing pairing{.queries = queries.layout,
                               .keys = memory.layout.select(sentences),
                               .heads = settings_.heads,
                               .causal = causal_};
    const Tensor projected = query_->forward(queries.rows);
    const double dropout = in_training(settings_.dropout);
    const Tensor q = ops::pad_heads(projected, pairing.queries, pairing.heads);
    const Tensor k = ops::pad_heads(memory.keys, pairing.keys, pairing.heads);
    const Tensor v = ops::pad_heads(memory.values, pairing.keys, pairing.heads);
    const Tensor hidden = ops::visible_keys(pairing, q.device()).logical_not();
    const Tensor weights =
        (scale_ * q.matmul(k.transpose(-2, -1))).masked_fill(hidden, -1e30).softmax(-1);
    Tensor sums = at::dropout(weights, dropout, is_training()).matmul(v);
    if (const auto head = std::exchange(state.head_to_mask, std::nullopt)) {
      sums = sums.index_fill(1, index_tensor(std::vector{*head}, q.device()), 0);
    }
    return {.context = ops::unpad_heads(sums, pairing.queries), .weights = weights};
  }

 private:
  Settings settings_;
  bool causal_;
  double scale_;
  std::shared_ptr<Linear> query_;
  std::shared_ptr<Linear> key_;
  ops::Affine value_;
};

/// The standard attention, whose contexts are averaged over the queries so far. It keeps their sum
/// in the state, so it belongs in a decoder.
class AveragedAttention : public Attention {
 public:
  static Make<Attention> read(const config::Section& site, const AttentionShape& shape) {
    return attentions().at("standard")(site, shape);
  }

  AveragedAttention(const AttentionShape& /*shape*/, const Make<Attention>& make)
      : inner_(register_module("inner", make())) {}

  Memory remember(const Packed& rows) override { return inner_->remember(rows); }

  Attended attend(const Packed& queries, const Memory& memory, State& state) override {
    const Attended found = inner_->attend(queries, memory, state);
    const Layout& layout = queries.layout;
    Tensor sums = pad(found.context, layout).cumsum(1);
    Tensor& before = state.tensor(this, "sum", State::Per::hypothesis);
    if (before.defined()) sums = sums + before.unsqueeze(1);
    before = sums.select(1, layout.longest() - 1);
    const Tensor counts = index_tensor(counting(layout.longest()), sums.device()) + state.step + 1;
    return {found.context + unpad(sums / counts.unsqueeze(1), layout), found.weights};
  }

  bool has_fused_form() const override { return inner_->has_fused_form(); }

 private:
  std::shared_ptr<Attention> inner_;
};

const bool added = attentions().add_type<HandmadeAttention>("old_handmade") &&
                   attentions().add_type<AveragedAttention>("old_averaged");

}  // namespace
