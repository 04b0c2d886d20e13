#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <memory>
#include <span>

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

/// Internal: [rows, heads * in] -> [rows, heads * out], with a layer for each head.
at::Tensor head_linear(const at::Tensor& input, std::span<const Affine> heads);

}  // namespace attnlab::ops
