#include <ATen/ATen.h>
#include <attnlab/ops/additive.h>
#include <attnlab/ops/attention.h>
#include <attnlab/ops/dropout.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/groups.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/pair_attention.h>

#include <limits>

namespace attnlab::ops {

Tensor pad_heads(const Tensor& rows, const Layout& layout, int64_t heads) {
  return widen(pad(rows, layout)).unflatten(2, {heads, -1}).transpose(1, 2);
}

Tensor unpad_heads(const Tensor& padded, const Layout& layout) {
  return unpad(padded.transpose(1, 2).flatten(2), layout);
}

Tensor visible_keys(const Pairing& pairing, at::Device device) {
  const auto lengths = [&](const Layout& layout) {
    return index_tensor(layout.lengths(), device).view({-1, 1, 1, 1});
  };
  const Tensor key = at::arange(pairing.keys.longest(), device);
  const Tensor query = at::arange(pairing.queries.longest(), device).unsqueeze(1);
  const Tensor real = key < lengths(pairing.keys);
  if (!pairing.causal) return real.expand({-1, -1, query.size(0), -1});
  return real.logical_and(key <= query + lengths(pairing.keys) - lengths(pairing.queries));
}

Tensor masked_softmax(const Tensor& scores, const Tensor& visible) {
  return at::where(visible, scores, std::numeric_limits<float>::lowest()).softmax(-1) * visible;
}

Tensor drop_weights(const Tensor& weights, const Layout& queries, double probability) {
  if (probability == 0) return weights;
  const Tensor mask = dropout_mask({queries.tokens(), weights.size(1), weights.size(3)},
                                   probability, weights.device());
  return weights * pad(mask, queries).transpose(1, 2);
}

namespace {

Tensor plain_attention(const PairAttention& attention) {
  const Pairing& pairing = attention.pairing;
  const FusedScore& score = attention.score;
  const int64_t heads = pairing.heads;
  const HeadRows queries(attention.queries, heads), keys(attention.keys, heads);
  const HeadRows values(attention.values, heads);
  const kernels::Dropout mask = draw_dropout(attention.dropout);
  const std::vector<Group> groups = like_groups(pairing, attention.values.device());
  std::vector<Tensor> contexts;
  for (const Group& group : groups) {
    const Tensor q = queries.padded(group.pairing.queries, heads);
    const Tensor k = keys.padded(group.pairing.keys, heads);
    const Tensor scores = score.additive.defined() ? additive_scores(q, k, score.additive)
                                                   : q.matmul(k.transpose(2, 3));
    Tensor weights = masked_softmax(scores * score.scale, visible_keys(group.pairing, q.device()));
    if (attention.dropout > 0) {
      weights = weights * padded_draws(formula::Op::kept, mask, group, pairing, q.device());
    }
    contexts.push_back(weights.matmul(values.padded(group.pairing.keys, heads)));
  }
  return unpad_groups(contexts, groups, pairing.queries).to(attention.values.scalar_type());
}

}  // namespace

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values,
                 const Pairing& pairing, const FusedScore& score, double dropout_probability) {
  TORCH_CHECK(queries.dim() == 2 && keys.dim() == 2 && values.dim() == 2 &&
                  queries.size(1) == keys.size(1) && keys.size(0) == values.size(0) &&
                  keys.size(1) % pairing.heads == 0 && values.size(1) % pairing.heads == 0 &&
                  queries.size(0) == pairing.queries.tokens() &&
                  pairing.queries.size() == pairing.keys.size() &&
                  (!score.additive.defined() || score.additive.numel() == keys.size(1)),
              "attention with ", pairing.heads, " heads got queries ", queries.sizes(), ", keys ",
              keys.sizes(), " and values ", values.sizes(), ", which do not fit together");
  const PairAttention problem{.queries = queries,
                              .keys = keys,
                              .values = values,
                              .pairing = pairing,
                              .score = score,
                              .dropout = dropout_probability};
  return can_fuse(problem) ? attend_pairs(problem).sums : plain_attention(problem);
}

}  // namespace attnlab::ops
