#include <attnlab/formula/functions.h>

#include <stdexcept>

namespace attnlab::formula {
namespace {

using Arguments = std::span<const Id>;

Id negated(Builder& steps, Id x) { return steps.apply(Op::subtract, steps.constant(0), x); }

Id logsigmoid(Builder& steps, Arguments x, Id /*visible*/) {
  return negated(steps, steps.apply(Op::softplus, negated(steps, x[0])));
}

Id relu(Builder& steps, Arguments x, Id /*visible*/) {
  return steps.apply(Op::maximum, x[0], steps.constant(0));
}

Id mean(Builder& steps, Arguments x, Id visible) {
  const Id sum = steps.apply(Op::sum, steps.masked(x[0], visible, 0));
  return steps.apply(Op::divide, sum, steps.apply(Op::sum, visible));
}

Id kth_largest(Builder& steps, Arguments x, Id visible) {
  const Step k = steps[x[1]];
  if (k.op != Op::constant || !k.whole || k.number < 1 || k.number > 1e6) {
    throw std::invalid_argument("k must be a whole number from 1 to 1000000");
  }
  return steps.apply_with(Op::kth_largest, k.number, steps.masked(x[0], visible, -infinite));
}

Id carry_over(Builder& steps, Arguments x, Id visible) {
  const Id shares = steps.masked(x[0], visible, 1);
  return steps.apply(Op::carry_over, shares, steps.masked(x[1], visible, 0));
}

// Alpha's gradient loses its precision near 1.
Id entmax(Builder& steps, Arguments x, Id visible) {
  if (steps[x[1]].varies) throw std::invalid_argument("alpha must be the same for all keys");
  const Id above = steps.apply(Op::maximum, x[1], steps.constant(1.01));
  const Id alpha = steps.apply(Op::minimum, above, steps.constant(2));
  return steps.apply(Op::entmax, steps.masked(x[0], visible, -infinite), alpha);
}

std::map<std::string, Function, std::less<>> all_functions() {
  std::map<std::string, Function, std::less<>> all{
      {"logsigmoid", {"logsigmoid(x)", 1, false, logsigmoid}},
      {"relu", {"relu(x)", 1, false, relu}},
      {"mean", {"mean(x)", 1, true, mean}},
      {"kth_largest", {"kth_largest(x, k)", 2, true, kth_largest}},
      {"carry_over", {"carry_over(share, x)", 2, true, carry_over}},
      {"entmax", {"entmax(x, alpha)", 2, true, entmax}}};
  const auto pointwise = [&](const std::string& name, Op op, const std::string& usage = "(x)",
                             size_t count = 1) {
    all[name] = {name + usage, count, false, [op](Builder& steps, Arguments x, Id) {
                   return steps.apply(op, x[0], x.size() > 1 ? x[1] : no_step,
                                      x.size() > 2 ? x[2] : no_step);
                 }};
  };
  pointwise("where", Op::where, "(condition, a, b)", 3);
  pointwise("min", Op::minimum, "(a, b)", 2);
  pointwise("max", Op::maximum, "(a, b)", 2);
  pointwise("abs", Op::abs);
  pointwise("exp", Op::exp);
  pointwise("log", Op::log);
  pointwise("log1p", Op::log1p);
  pointwise("sqrt", Op::sqrt);
  pointwise("floor", Op::floor);
  pointwise("sin", Op::sin);
  pointwise("cos", Op::cos);
  pointwise("tanh", Op::tanh);
  pointwise("sigmoid", Op::sigmoid);
  pointwise("softplus", Op::softplus);

  const auto over_row = [&](const std::string& name, Op op, double for_hidden) {
    all[name] = {name + "(x)", 1, true, [op, for_hidden](Builder& steps, Arguments x, Id visible) {
                   return steps.apply(op, steps.masked(x[0], visible, for_hidden));
                 }};
  };
  over_row("sum", Op::sum, 0);
  over_row("sum_before", Op::sum_before, 0);
  over_row("sum_after", Op::sum_after, 0);
  over_row("largest", Op::largest, -infinite);
  over_row("softmax", Op::softmax, -infinite);
  over_row("sparsemax", Op::sparsemax, -infinite);
  over_row("entmax15", Op::entmax15, -infinite);
  return all;
}

}  // namespace

const std::map<std::string, Function, std::less<>>& functions() {
  static const auto all = all_functions();
  return all;
}

}  // namespace attnlab::formula
