#include <attnlab/ops/recurrent.h>
#include <ops/harness.h>

#include <catch2/catch_test_macros.hpp>

namespace attnlab::testing {
namespace {

struct StepCase {
  int64_t rows;
  int64_t width;
  double deviation;
};

// The last saturates every gate.
constexpr std::array<StepCase, 4> step_cases{{{1, 1, 1}, {5, 37, 1}, {300, 67, 1}, {9, 16, 100}}};

Operands step_operands(const StepCase& test, int64_t gates) {
  const std::vector<int64_t> shape{test.rows, gates * test.width};
  return {{noise(shape, test.deviation), noise(shape), noise({test.rows, test.width})}};
}

TEST_CASE("gru_step matches its formula", "[recurrent]") {
  for (const StepCase& test : step_cases) {
    CAPTURE(test.rows, test.width);
    check_against_formula(step_operands(test, 3), [](const Tensors& x, const Tensors&) -> Tensors {
      return {ops::gru_step(x[0], x[1], {ops::widen(x[2])}).output};
    });
  }
}

TEST_CASE("lstm_step matches its formula, whichever outputs are used", "[recurrent]") {
  for (const StepCase& test : step_cases) {
    CAPTURE(test.rows, test.width);
    check_against_formula(step_operands(test, 4), [](const Tensors& x, const Tensors&) -> Tensors {
      const Tensor memory = ops::widen(x[2]);
      const auto step = [&] { return ops::lstm_step(x[0], x[1], {memory, memory}); };
      const ops::CellState both = step();
      return {both.output, both.memory, step().output, step().memory};
    });
  }
}

}  // namespace
}  // namespace attnlab::testing
