#pragma once

#include <attnlab/layers/layer.h>
#include <attnlab/ops/norm.h>

#include <cstdint>

namespace attnlab {

enum class NormType : uint8_t {
  layer,  ///< Ba et al. (2016).
  rms,    ///< Zhang and Sennrich (2019): no mean is taken off, and there is no bias.
};

class LayerNorm : public Layer {
 public:
  LayerNorm(int64_t width, double eps, NormType type = NormType::layer)
      : weights_{add_parameter("weight", {width}, Role::gain),
                 type == NormType::rms ? Tensor() : add_parameter("bias", {width}, Role::shift),
                 eps} {}

  int64_t width() const { return weights_.gain.size(0); }

  Tensor forward(const Tensor& input) const { return ops::layer_norm(input, weights_); }

  /// LayerNorm(input + Dropout(update))
  Tensor forward(const Tensor& input, const Tensor& update, double dropout) const {
    return ops::layer_norm(input, weights_, update, in_training(dropout));
  }

 private:
  ops::NormWeights weights_;
};

}  // namespace attnlab
