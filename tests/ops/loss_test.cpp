#include <attnlab/ops/loss.h>
#include <ops/harness.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

TEST_CASE("output_loss matches its formula", "[loss]") {
  for (const auto& [rows, width, size] :
       {std::array<int64_t, 3>{1, 1, 2}, {7, 19, 1601}, {1000, 17, 101}, {70, 67, 1031}}) {
    const Tensor gold = random_indices(rows, size);
    const Operands operands{{noise({rows, width})}, {noise({size, width}, 0.2), noise({size})}};
    CAPTURE(rows, width, size);
    check_against_formula(operands, [&](const Tensors& x, const Tensors& w) -> Tensors {
      const ops::Loss smoothed = ops::output_loss(x[0], {w[0], w[1]}, gold, {.amount = 0.1});
      return {smoothed.total, smoothed.gold_log, ops::output_loss(x[0], {w[0]}, gold, {}).total};
    });
  }
}

TEST_CASE("both spreads of label smoothing follow their definitions", "[loss]") {
  const Tensor features = noise({40, 8}), gold = random_indices(40, 5);
  const ops::Affine output{noise({5, 8}), noise({5})};
  const Tensor logits = at::linear(features, output.weight, output.bias);
  const Tensor is_gold = at::one_hot(gold, 5);
  const Tensor others = -((0.8 * is_gold + 0.05 * (1 - is_gold)) * logits.log_softmax(1)).sum();
  const Tensor all = at::cross_entropy_loss(logits, gold, {}, at::Reduction::Sum, -100, 0.2);
  for (const ops::Path path : both_paths) {
    const ops::ModeGuard mode({.path = path});
    const ops::Loss loss = ops::output_loss(features, output, gold, {0.2, ops::Spread::others});
    CHECK(gap(loss.total, others) < 1e-5);
    CHECK(gap(loss.gold_log, -at::cross_entropy_loss(logits, gold, {}, at::Reduction::None)) <
          1e-5);
    CHECK(loss.correct.equal(logits.argmax(1) == gold));
    CHECK(gap(ops::output_loss(features, output, gold, {0.2, ops::Spread::all}).total, all) < 1e-5);
  }
}

TEST_CASE("consistent_loss matches its formula", "[loss]") {
  for (const auto& [rows, width, size] :
       {std::array<int64_t, 3>{1, 1, 2}, {7, 19, 1601}, {301, 17, 101}}) {
    const Tensor gold = random_indices(rows, size);
    const Operands operands{{noise({rows, width}), noise({rows, width})},
                            {noise({size, width}, 0.2), noise({size})}};
    CAPTURE(rows, width, size);
    check_against_formula(operands, [&](const Tensors& x, const Tensors& w) -> Tensors {
      return {ops::consistent_loss(x[0], x[1], {w[0], w[1]}, gold, {.amount = 0.1}, 5)};
    });
  }
}

TEST_CASE("consistent_loss is half of the loss of Liang et al.", "[loss]") {
  const Tensor first = noise({40, 8}), second = noise({40, 8}), gold = random_indices(40, 5);
  const ops::Affine output{noise({5, 8})};
  const Tensor log_p = at::linear(first, output.weight).log_softmax(1);
  const Tensor log_q = at::linear(second, output.weight).log_softmax(1);
  constexpr int64_t sum_reduction = at::Reduction::Sum;
  const Tensor likelihoods =
      at::nll_loss(log_p, gold, {}, sum_reduction) + at::nll_loss(log_q, gold, {}, sum_reduction);
  const Tensor divergences =
      at::kl_div(log_p, log_q, sum_reduction, true) + at::kl_div(log_q, log_p, sum_reduction, true);
  for (const ops::Path path : both_paths) {
    const ops::ModeGuard mode({.path = path});
    CHECK(gap(2 * ops::consistent_loss(first, second, output, gold, {}, 3),
              likelihoods + 3.0 / 2 * divergences) < 1e-5);
  }
}

TEST_CASE("output_loss refuses a token outside the vocabulary", "[loss]") {
  CHECK_THROWS(ops::output_loss(noise({1, 2}), {noise({3, 2})}, at::full({1}, 3, at::kLong), {}));
}

}  // namespace
}  // namespace attnlab::testing
