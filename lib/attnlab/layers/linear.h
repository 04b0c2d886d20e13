#pragma once

#include <attnlab/layers/layer.h>
#include <attnlab/ops/linear.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace attnlab {

enum class Bias : uint8_t { no, yes };

class Linear : public Layer {
 public:
  Linear(int64_t in, int64_t out, Bias bias, Role role);

  /// [..., in] -> [..., out]
  Tensor forward(const Tensor& input, ops::Activation activation = ops::Activation::none) const {
    return ops::linear(input, affine_, activation);
  }

  /// Internal.
  const ops::Affine& affine() const { return affine_; }

 private:
  ops::Affine affine_;
};

std::shared_ptr<Linear> make_linear(int64_t in, int64_t out, Bias bias, Role role = Role::matrix);

/// A linear layer of its own for each head.
class HeadLinear : public Layer {
 public:
  HeadLinear(int64_t heads, int64_t in, int64_t out, Bias bias);

  /// [rows, heads, in] -> [rows, heads, out]
  Tensor forward(const Tensor& input) const;

 private:
  std::vector<ops::Affine> heads_;
};

std::shared_ptr<HeadLinear> make_head_linear(int64_t heads, int64_t in, int64_t out, Bias bias);

}  // namespace attnlab
