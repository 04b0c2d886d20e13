#pragma once

#include <ATen/ATen.h>
#include <attnlab/ops/mode.h>
#include <support/tensors.h>
#include <torch/nn/module.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <string>

namespace attnlab::testing {

/// Gives every parameter random values, so that no bias of 0 or gain of 1 hides a mistake.
inline void scramble(torch::nn::Module& module) {
  ops::configure_runtime(1);
  ops::seed_pass(1);
  for (const Tensor& parameter : module.parameters()) {
    parameter.detach().normal_(0, parameter.dim() == 1 ? 0.7 : 1 / std::sqrt(parameter.size(1)));
  }
}

/// A module's parameters by name, for equations that are written without the module.
class Weights {
 public:
  explicit Weights(const torch::nn::Module& module) : all_(module.named_parameters()) {}

  bool has(const std::string& name) const { return all_.contains(prefix_ + name); }
  Tensor operator[](const std::string& name) const { return all_[prefix_ + name]; }

  /// Those of a submodule.
  Weights under(const std::string& name) const {
    Weights inner = *this;
    inner.prefix_ += name + ".";
    return inner;
  }
  Weights under(const std::string& name, int64_t index) const {
    return under(name + "." + std::to_string(index));
  }

  /// W x, plus the bias if there is one.
  Tensor affine(const Tensor& x) const {
    const Tensor product = x.matmul((*this)["weight"].t());
    return has("bias") ? product + (*this)["bias"] : product;
  }

  Tensor layer_norm(const Tensor& x, double eps) const {
    const Tensor centred = x - x.mean(-1, true);
    const Tensor variance = centred.square().mean(-1, true);
    return centred / (variance + eps).sqrt() * (*this)["weight"] + (*this)["bias"];
  }

 private:
  torch::OrderedDict<std::string, Tensor> all_;
  std::string prefix_;
};

/// Checks that `compute()` gives `expected` and the same gradient of every parameter, on both
/// paths. Each parameter must take part in `expected`.
template <typename Compute>
void check_value_and_gradients(torch::nn::Module& module, const Tensor& expected,
                               const Compute& compute) {
  const Tensor direction = at::randn_like(expected);
  module.zero_grad();
  expected.backward(direction);
  Tensors gradients;
  for (const auto& parameter : module.named_parameters()) {
    CAPTURE(parameter.key());
    REQUIRE(parameter->grad().defined());
    gradients.push_back(parameter->grad());
  }
  for (const ops::Path path : both_paths) {
    CAPTURE(path);
    const ops::ModeGuard mode({.path = path});
    module.zero_grad();
    const Tensor actual = compute();
    REQUIRE(gap(actual, expected) < 1e-4);
    actual.backward(direction);
    auto gradient = gradients.begin();
    for (const auto& parameter : module.named_parameters()) {
      CAPTURE(parameter.key());
      CHECK(gap(gradient_of(*parameter), *gradient++) < 3e-4);
    }
  }
}

}  // namespace attnlab::testing
