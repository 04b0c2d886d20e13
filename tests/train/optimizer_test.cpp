#include <ATen/ops/full.h>
#include <attnlab/train/optimizer.h>
#include <train/fixture.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <functional>

namespace attnlab::testing {
namespace {

using Catch::Approx;

constexpr double test_rate = 0.1;

/// Checks three steps on one weight against `rule`, which maps (weight, gradient, step) to the next
/// weight. The gradients are stored four times too large, and scaled back by the step.
void check_steps(const std::string& optimizer,
                 const std::function<double(double, double, int)>& rule) {
  double expected = 0.8;
  const Tensor weight = at::full({1}, expected).requires_grad_();
  Optimizer stepper(train_settings("{optimizer: " + optimizer + "}").optimizer, {{"w", weight}});
  int step = 0;
  for (const double gradient : {0.5, -2.0, 0.03}) {
    weight.grad().add_(4 * gradient);
    stepper.step(++step, test_rate, 0.25);
    expected = rule(expected, gradient, step);
    CHECK(weight.item<double>() == Approx(expected).epsilon(1e-5));
  }
}

TEST_CASE("Adam and AdamW follow Kingma and Ba, with their two kinds of decay", "[optimizer]") {
  const bool decoupled = GENERATE(false, true);
  double mean = 0;
  double square = 0;
  check_steps(fmt::format("{{type: {}, betas: [0.8, 0.9], eps: 0.01, weight_decay: 0.3}}",
                          decoupled ? "adamw" : "adam"),
              [&](double weight, double gradient, int step) {
                if (!decoupled) gradient += 0.3 * weight;
                mean = 0.8 * mean + 0.2 * gradient;
                square = 0.9 * square + 0.1 * gradient * gradient;
                const double direction = mean / (1 - std::pow(0.8, step)) /
                                         (std::sqrt(square / (1 - std::pow(0.9, step))) + 0.01);
                return weight - test_rate * (direction + (decoupled ? 0.3 * weight : 0));
              });
}

TEST_CASE("Adadelta follows Zeiler", "[optimizer]") {
  double gradients = 0;
  double steps = 0;
  check_steps("{type: adadelta, rho: 0.7, eps: 0.01}", [&](double weight, double gradient, int) {
    gradients = 0.7 * gradients + 0.3 * gradient * gradient;
    const double step = -std::sqrt(steps + 0.01) / std::sqrt(gradients + 0.01) * gradient;
    steps = 0.7 * steps + 0.3 * step * step;
    return weight + test_rate * step;
  });
}

TEST_CASE("SGD steps down the gradient and the L2 penalty", "[optimizer]") {
  check_steps("{type: sgd, weight_decay: 0.3}", [](double weight, double gradient, int) {
    return weight - test_rate * (gradient + 0.3 * weight);
  });
}

}  // namespace
}  // namespace attnlab::testing
