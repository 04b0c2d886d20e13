#pragma once

#include <attnlab/layers/layer.h>
#include <attnlab/ops/norm.h>

#include <cstdint>

namespace attnlab {

/// Ba et al. (2016).
class LayerNorm : public Layer {
 public:
  LayerNorm(int64_t width, double eps)
      : weights_{add_parameter("weight", {width}, Role::gain),
                 add_parameter("bias", {width}, Role::shift), eps} {}

  Tensor forward(const Tensor& input) const { return ops::layer_norm(input, weights_); }

  /// LayerNorm(input + Dropout(update))
  Tensor forward(const Tensor& input, const Tensor& update, double dropout) const {
    return ops::layer_norm(input, weights_, update, in_training(dropout));
  }

 private:
  ops::NormWeights weights_;
};

}  // namespace attnlab
