#include <attnlab/ops/dropout.h>
#include <ops/harness.h>

#include <catch2/catch_test_macros.hpp>
#include <cmath>

namespace attnlab::testing {
namespace {

TEST_CASE("dropout and add_dropout match their formulas", "[dropout]") {
  for (const auto& shape : {std::vector<int64_t>{1, 1}, {45}, {5, 37}, {3, 4, 5}, {1000, 67}}) {
    CAPTURE(shape);
    check_against_formula({{noise(shape), noise(shape)}, {noise(shape)}},
                          [](const Tensors& x, const Tensors& w) -> Tensors {
                            return {ops::dropout(x[0], 0.3), ops::add_dropout(x[0], x[1], 0.3),
                                    ops::add_dropout(w[0], x[1], 0),
                                    ops::add_dropout(x[1], x[1], 0.5)};
                          });
  }
}

TEST_CASE("a mask drops at its rate and scales up the rest", "[dropout]") {
  for (const double rate : {0.01, 0.1, 0.5, 0.9}) {
    ops::seed_pass(1);
    const Tensor mask = ops::dropout_mask({1000, 1000}, rate, at::kCPU);
    const double standard_error = std::sqrt(rate * (1 - rate)) / 1000;
    CHECK(std::abs(mask.eq(0).sum().item<double>() / 1e6 - rate) < 5 * standard_error);
    CHECK(gap(mask, mask.ne(0) / (1 - rate)) < 1e-6);
  }
}

TEST_CASE("a mask is uncorrelated with itself shifted, the next mask and other seeds'",
          "[dropout]") {
  constexpr int64_t element_count = 1 << 18;
  const auto signs = [] { return ops::dropout_mask({element_count}, 0.5, at::kCPU) - 1; };
  const auto standard_errors = [](const Tensor& a, const Tensor& b) {
    return std::abs(a.dot(b).item<double>()) / std::sqrt(element_count);
  };
  for (const uint64_t seed : {1, 2, 3}) {
    ops::seed_pass(seed);
    const Tensor mask = signs();
    for (const int64_t shift : {1, 2, 3, 8, 16, 128, 256, 512, 4096, 65536}) {
      CAPTURE(seed, shift);
      CHECK(standard_errors(mask, mask.roll(shift)) < 5);
    }
    CHECK(standard_errors(mask, signs()) < 5);
    ops::seed_pass(seed + 1);
    CHECK(standard_errors(mask, signs()) < 5);
    ops::seed_pass(seed);
    CHECK(mask.equal(signs()));
  }
}

}  // namespace
}  // namespace attnlab::testing
