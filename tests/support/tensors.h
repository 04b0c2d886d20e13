#pragma once

#include <ATen/core/Tensor.h>
#include <attnlab/ops/mode.h>

#include <algorithm>
#include <array>
#include <limits>
#include <vector>

namespace attnlab::testing {

using at::Tensor;
using Tensors = std::vector<Tensor>;

inline constexpr std::array both_paths{ops::Path::fused, ops::Path::plain};

/// The largest difference, as a share of the largest expected value or of 0.1. It is infinite
/// if the shapes differ, and not a number if any element is not.
inline double gap(const Tensor& actual, const Tensor& expected) {
  if (actual.sizes() != expected.sizes()) return std::numeric_limits<double>::infinity();
  const Tensor wanted = expected.detach().to(at::kDouble);
  const auto largest = [](const Tensor& values) { return values.abs().max().item<double>(); };
  return largest(actual.detach().to(at::kDouble).sub(wanted)) / std::max(largest(wanted), 0.1);
}

/// A leaf's gradient; zeros if nothing reached it.
inline Tensor gradient_of(const Tensor& leaf) {
  return leaf.grad().defined() ? leaf.grad() : leaf.new_zeros(leaf.sizes());
}

}  // namespace attnlab::testing
