#pragma once

#include <ATen/core/Tensor.h>

namespace attnlab::ops {

struct NormWeights {
  at::Tensor gain;
  at::Tensor bias;  ///< Undefined for RMSNorm, which takes no mean off either.
  double eps = 0;
};

/// LayerNorm(input + dropout(update)) over [rows, width], in the mode's activation type.
at::Tensor layer_norm(const at::Tensor& input, const NormWeights& weights,
                      const at::Tensor& update = {}, double probability = 0);

}  // namespace attnlab::ops
