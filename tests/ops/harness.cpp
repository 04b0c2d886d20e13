#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <attnlab/base/random.h>
#include <attnlab/ops/rows.h>
#include <hwy/targets.h>
#include <ops/harness.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/interfaces/catch_interfaces_capture.hpp>
#include <string>
#include <utility>

namespace attnlab::testing {
namespace {

/// How an activation reaches the op, which decides where its gradient is written.
enum class Feed : uint8_t { leaf, leaf_with_gradient, aten_op, fused_op, wide_rows, transposed };

Tensor fed(const Tensor& leaf, Feed feed) {
  switch (feed) {
    case Feed::aten_op:
      return leaf.clone();
    case Feed::fused_op:
      return ops::first_rows(leaf, leaf.size(0));
    case Feed::wide_rows:
      return at::constant_pad_nd(leaf, {1, 2}, NAN).narrow(-1, 1, leaf.size(-1));
    case Feed::transposed:
      return leaf.transpose(0, -1).contiguous().transpose(0, -1);
    default:
      return leaf;
  }
}

struct Pass {
  ops::Mode mode;
  at::ScalarType activations = at::kDouble;
  at::ScalarType parameters = at::kDouble;
  Feed feed = Feed::leaf;
};

/// The outputs, then the gradients of a weighted sum of them.
Tensors run_pass(const Operands& operands, const Op& op, const Pass& pass) {
  const ops::ModeGuard mode(pass.mode);
  const double earlier = pass.feed == Feed::leaf_with_gradient ? 0.0625 : 0;
  Tensors leaves, activations, parameters;
  const auto add_leaf = [&](const Tensor& value, at::ScalarType type) {
    leaves.push_back(value.to(type, false, true).requires_grad_());
    if (earlier != 0) leaves.back().mutable_grad() = at::full(value.sizes(), earlier, type);
    return leaves.back();
  };
  for (const Tensor& value : operands.activations) {
    activations.push_back(fed(add_leaf(value, pass.activations), pass.feed));
  }
  for (const Tensor& value : operands.parameters) {
    parameters.push_back(add_leaf(value, pass.parameters));
  }

  ops::seed_pass(7);
  Tensors results = op(activations, parameters);
  Tensor total = at::zeros({});
  double phase = 1;
  for (const Tensor& output : results) {
    // Weights that bfloat16 holds exactly.
    const Tensor weights = at::arange(output.numel(), at::kFloat).add_(phase++).sin_();
    total = total + (output * weights.to(at::kBFloat16).view(output.sizes())).sum();
  }
  total.backward();
  for (const Tensor& leaf : leaves) results.push_back(gradient_of(leaf) - earlier);
  return results;
}

void check_close(const Tensors& actual, const Tensors& expected, double tolerance) {
  for (size_t result = 0; result < expected.size(); ++result) {
    CAPTURE(result);
    REQUIRE(gap(actual[result], expected[result]) <= tolerance);
  }
}

Operands rounded_to(at::ScalarType type, Operands operands) {
  for (Tensor& value : operands.activations) value = value.to(type);
  for (Tensor& value : operands.parameters) value = value.to(type);
  return operands;
}

/// Starts afresh in each test case, so that a test meets the same numbers when it runs alone.
at::Generator test_generator() {
  static std::string test;
  static at::Generator generator;
  const std::string current = Catch::getResultCapture().getCurrentTestName();
  if (std::exchange(test, current) != current) {
    generator = at::detail::createCPUGenerator(derive_seed(1, current));
  }
  return generator;
}

}  // namespace

void for_each_machine(const std::function<void()>& body) {
  struct Restore {
    ~Restore() {
      hwy::SetSupportedTargetsForTest(0);
      at::set_num_threads(1);
    }
  } const restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const int threads : {1, 3}) {
      CAPTURE(hwy::TargetName(target), threads);
      at::set_num_threads(threads);
      body();
    }
  }
}

ops::Precision each_precision() {
  const auto precision = GENERATE(ops::Precision::full, ops::Precision::bf16);
  if (precision == ops::Precision::bf16 && !ops::has_fast_bf16()) {
    SKIP("fused bfloat16 needs a processor with bfloat16 products; the float32 half has run");
  }
  return precision;
}

void check_against_formula(const Operands& operands, const Op& op) {
  const ops::Precision precision = each_precision();
  const auto type_in = [](ops::Precision each) {
    return each == ops::Precision::full ? at::kFloat : at::kBFloat16;
  };
  const auto tolerance_in = [](ops::Precision each) {
    return each == ops::Precision::full ? 3e-5 : 4e-2;
  };
  at::set_num_threads(1);
  Tensors expected;
  // The plain path runs in both precisions on any processor.
  for (const ops::Precision each : {ops::Precision::bf16, precision}) {
    INFO("the plain path in " << type_in(each));
    const Operands rounded = rounded_to(type_in(each), operands);
    expected = run_pass(rounded, op, {.mode = {.path = ops::Path::plain}});
    const Pass plain{{each, ops::Path::plain}, type_in(each), at::kFloat};
    check_close(run_pass(rounded, op, plain), expected, tolerance_in(each));
  }

  const Operands rounded = rounded_to(type_in(precision), operands);
  const auto check_fused = [&](Feed feed) {
    CAPTURE(type_in(precision), feed);
    const Pass fused{{precision, ops::Path::fused}, type_in(precision), at::kFloat, feed};
    const Tensors actual = run_pass(rounded, op, fused);
    check_close(actual, expected, tolerance_in(precision));
    if (at::get_num_threads() > 1) check_close(run_pass(rounded, op, fused), actual, 0);
  };
  for (const Feed feed :
       {Feed::leaf, Feed::leaf_with_gradient, Feed::aten_op, Feed::fused_op, Feed::transposed}) {
    check_fused(feed);
  }
  for_each_machine([&] { check_fused(Feed::wide_rows); });
}

void check_on_bf16_operands(const Operands& operands, const Op& op) {
  const Operands rounded = rounded_to(at::kBFloat16, operands);
  const Tensors expected = run_pass(rounded, op, {.mode = {.path = ops::Path::plain}});
  check_close(run_pass(rounded, op, {{}, at::kBFloat16, at::kFloat, Feed::wide_rows}), expected,
              4e-2);
}

Tensor noise(at::IntArrayRef shape, double deviation) {
  return at::randn(shape, test_generator()) * deviation;
}

Tensor random_indices(int64_t size, int64_t count) {
  return at::randint(count, {size}, test_generator(), at::kLong);
}

}  // namespace attnlab::testing
