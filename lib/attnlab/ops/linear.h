#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <memory>

namespace attnlab::ops {

/// Internal: a weight's copies in the layouts that products read. They follow in-place changes.
struct WeightCache;
std::shared_ptr<WeightCache> make_weight_cache();

/// x W^T + b. Keep it from call to call, so that the weight is packed once for each update.
struct Affine {
  at::Tensor weight;     ///< [out, in]
  at::Tensor bias = {};  ///< [out], or undefined.
  std::shared_ptr<WeightCache> cache = make_weight_cache();
};

enum class Activation : uint8_t { none, relu };

/// [..., in] -> [..., out], in the mode's activation type.
at::Tensor linear(const at::Tensor& input, const Affine& affine,
                  Activation activation = Activation::none);

}  // namespace attnlab::ops
