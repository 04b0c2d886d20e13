#include <ATen/ATen.h>
#include <attnlab/ops/mode.h>
#include <attnlab/train/muon.h>
#include <attnlab/train/optimizer.h>
#include <train/fixture.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <set>
#include <string>

namespace attnlab::testing {
namespace {

/// What five Newton-Schulz steps make of a matrix, found from its singular values one by one.
Tensor by_singular_values(const Tensor& matrix) {
  auto [left, values, right] = at::linalg_svd(matrix, /*full_matrices=*/false);
  values /= values.norm();
  for (int step = 0; step < 5; ++step) {
    values = 3.4445 * values - 4.775 * values.pow(3) + 2.0315 * values.pow(5);
  }
  return (left * values).matmul(right);
}

NamedTensors trainable_copy(const NamedTensors& weights) {
  NamedTensors copy = snapshot(weights);
  for (const auto& entry : copy) entry.second.requires_grad_();
  return copy;
}

TEST_CASE("Muon orthogonalises each matrix's momentum, and leaves the rest to AdamW",
          "[optimizer]") {
  const bool bf16 = GENERATE(false, true);
  const ops::ModeGuard mode({.precision = bf16 ? ops::Precision::bf16 : ops::Precision::full});
  ops::seed_pass(1);
  const std::set<std::string> hidden{"wide", "twin", "tall"};
  NamedTensors expected{{"wide", at::randn({4, 9})},
                        {"twin", at::randn({4, 9})},
                        {"tall", at::randn({9, 5})},
                        {"table", at::randn({4, 9})}};
  const NamedTensors weights = trainable_copy(expected);
  const NamedTensors rest = trainable_copy({{"table", expected.at("table")}});
  Optimizer muon(
      train_settings("{optimizer: {type: muon, momentum: 0.7, weight_decay: 0.3}}").optimizer,
      weights, {}, hidden);
  Optimizer adamw(train_settings("{optimizer: {type: adamw, weight_decay: 0.3}}").optimizer, rest);

  NamedTensors sums;
  for (const std::string& name : hidden) sums[name] = at::zeros_like(weights.at(name));
  for (int step = 1; step <= 3; ++step) {
    for (const auto& entry : weights) entry.second.grad().add_(at::randn_like(entry.second));
    rest.at("table").grad().add_(weights.at("table").grad());
    const double scale = 1.0 / step;
    for (auto& [name, sum] : sums) {
      const Tensor gradient = scale * weights.at(name).grad();
      sum = 0.7 * sum + gradient;
      const Tensor direction = 0.2 * std::sqrt(9) * by_singular_values(gradient + 0.7 * sum);
      expected[name] = expected[name] - 0.1 * (direction + 0.3 * expected[name]);
    }
    muon.step(step, 0.1, scale);
    adamw.step(step, 0.1, scale);
    expected["table"] = rest.at("table");
    CHECK(weight_distance(expected, weights) < (bf16 ? 1e-2 : 1e-4));
  }
}

TEST_CASE("under Muon, a matrix without a gradient stays where it is", "[optimizer]") {
  const NamedTensors start{{"idle", at::ones({3, 3})}};
  const NamedTensors weights = trainable_copy(start);
  Optimizer(train_settings("{optimizer: {type: muon, weight_decay: 0}}").optimizer, weights, {},
            {"idle"})
      .step(1, 0.1, 1);
  CHECK(weight_distance(start, weights) == 0);
}

TEST_CASE("the hidden matrices leave out tables of tokens, biases and gains", "[optimizer]") {
  std::set<std::string> expected;
  for (const char* site : {"encoder.0.self", "decoder.0.self", "decoder.0.source"}) {
    for (const char* projection : {"query", "key", "value", "output"}) {
      expected.insert(fmt::format("{}_attention.{}.weight", site, projection));
    }
  }
  for (const char* side : {"encoder", "decoder"}) {
    for (const char* layer : {"expand", "contract"}) {
      expected.insert(fmt::format("{}.0.feed_forward.{}.weight", side, layer));
    }
  }
  const ModelSettings settings = toy_model_settings(
      "{layers: 1, d_model: 16, d_ff: 16, positions: learned, tie_embeddings: none, "
      "attention: {heads: 2, talking_heads: true}}");
  CHECK(hidden_matrices(*make_model(settings, toy_vocabulary, 1)) == expected);
}

TEST_CASE("relative's tables are hidden matrices, since queries and weights multiply them",
          "[optimizer]") {
  const ModelSettings settings = toy_model_settings(
      "{layers: 1, d_model: 16, d_ff: 16, attention: {heads: 2, positions: relative}}");
  const auto hidden = hidden_matrices(*make_model(settings, toy_vocabulary, 1));
  for (const char* table : {".keys", ".values"}) {
    CHECK(std::ranges::count_if(hidden, [&](const auto& name) { return name.ends_with(table); }) ==
          2);
  }
}

}  // namespace
}  // namespace attnlab::testing
