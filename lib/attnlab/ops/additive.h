#pragma once

#include <ATen/core/Tensor.h>

namespace attnlab::ops {

/// v . tanh(q + k) for [batch, heads, queries or keys, width] and v as [heads, width]. On a GPU it
/// works through the queries in pieces, and computes the tanh again for the backward pass.
at::Tensor additive_scores(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& v);

}  // namespace attnlab::ops
