#pragma once

#include <attnlab/ops/pair_attention.h>

// Attention on a GPU, through LibTorch's scaled_dot_product_attention.
namespace attnlab::ops {

/// Whether it is a softmax of scaled products and nothing more.
bool is_ordinary(const PairAttention& attention);

/// The sums of such an attention. Its sentences are padded in a few groups of like length, by
/// indices that all layers share.
Tensor gpu_attention(const PairAttention& attention);

struct ShiftedAttention {
  Tensor queries, keys, values;  ///< [batch, heads, queries or keys, width]
  Tensor shifts;                 ///< [batch, heads, queries, keys]; minus infinity hides a key.
  double scale = 1;
  double dropout = 0;
  at::ScalarType type = at::kFloat;  ///< Of the products.
};

/// softmax(scale * q . k + shifts) v, and zeros for a query that sees no key.
Tensor shifted_attention(const ShiftedAttention& attention);

}  // namespace attnlab::ops
