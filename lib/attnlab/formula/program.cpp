#include <attnlab/formula/program.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <optional>

namespace attnlab::formula {
namespace {

bool is_among(Op op, std::initializer_list<Op> ops) { return std::ranges::count(ops, op) > 0; }

bool compares(Op op) { return is_among(op, {Op::less, Op::less_equal, Op::equal, Op::not_equal}); }

bool normalizes(Op op) {
  return is_among(op, {Op::softmax, Op::sparsemax, Op::entmax15, Op::entmax});
}

/// The arithmetic that a formula's constants usually meet. The rest is left to the program.
std::optional<double> worked_out(Op op, double a, double b) {
  if (op == Op::add) return a + b;
  if (op == Op::subtract) return a - b;
  if (op == Op::multiply) return a * b;
  if (op == Op::divide) return a / b;
  if (op == Op::power) return std::pow(a, b);
  if (op == Op::less) return a < b;
  if (op == Op::less_equal) return a <= b;
  if (op == Op::equal) return a == b;
  if (op == Op::not_equal) return a != b;
  return std::nullopt;
}

/// Fills in what follows from a step's op and its inputs.
void derive_properties(Step& step, const std::vector<Step>& steps) {
  const Op op = step.op;
  const auto any = [&](bool Step::* property, size_t first, bool value) {
    return std::any_of(step.inputs.begin() + first, step.inputs.end(),
                       [&](Id id) { return id != no_step && steps[id].*property == value; });
  };
  const size_t first_value = op == Op::where ? 1 : 0;  // A condition only chooses.

  step.varies =
      !is_among(op, {Op::sum, Op::largest, Op::kth_largest, Op::check, Op::collect}) &&
      (any(&Step::varies, 0, true) || step.per == Per::key || normalizes(op) ||
       is_among(op, {Op::score, Op::key_position, Op::visible, Op::carried, Op::kept, Op::noise,
                     Op::sum_before, Op::sum_after, Op::carry_over, Op::across_heads}));
  step.learns = is_among(op, {Op::score, Op::carried, Op::lookup, Op::across_heads}) ||
                (any(&Step::learns, first_value, true) && !compares(op) &&
                 !is_among(op, {Op::floor, Op::kth_largest, Op::check}));
  step.boolean = compares(op) || op == Op::visible ||
                 (op == Op::constant && (step.number == 0 || step.number == 1)) ||
                 (is_among(op, {Op::multiply, Op::minimum, Op::maximum, Op::where}) &&
                  !any(&Step::boolean, first_value, false));
  step.whole =
      step.boolean || (op == Op::constant && step.number == std::floor(step.number)) ||
      is_among(op, {Op::query_position, Op::key_position, Op::head, Op::length, Op::floor}) ||
      (is_among(op, {Op::add, Op::subtract, Op::multiply, Op::minimum, Op::maximum, Op::where,
                     Op::abs, Op::sum, Op::largest, Op::sum_before, Op::sum_after}) &&
       !any(&Step::whole, first_value, false));
}

}  // namespace

Id Builder::add(Step step) {
  const auto [found, is_new] = known_.try_emplace(
      {step.op, step.inputs, std::bit_cast<uint64_t>(step.number)}, static_cast<Id>(size()));
  if (is_new) {
    derive_properties(step, steps_);
    steps_.push_back(step);
  }
  return found->second;
}

bool Builder::is(Id id, double value) const {
  return id != no_step && steps_[id].op == Op::constant && steps_[id].number == value;
}

/// An earlier or a cheaper step with the same value, or no_step.
Id Builder::shortcut(Op op, Id a, Id b, Id c) {
  if (b == no_step) return no_step;
  if (steps_[a].op == Op::constant) {
    if (op == Op::where) return is(a, 0) ? c : b;
    const std::optional<double> value = worked_out(op, steps_[a].number, steps_[b].number);
    if (value && steps_[b].op == Op::constant) return constant(*value);
  }
  if ((op == Op::multiply && is(a, 1)) || (op == Op::add && is(a, 0))) return b;
  if (is_among(op, {Op::multiply, Op::divide, Op::power}) && is(b, 1)) return a;
  if (is_among(op, {Op::add, Op::subtract}) && is(b, 0)) return a;
  if (op == Op::power && is(b, 2)) return apply(Op::multiply, a, a);
  return no_step;
}

Id Builder::apply(Op op, Id a, Id b, Id c) {
  const Id known = shortcut(op, a, b, c);
  return known != no_step ? known : add({op, {a, b, c}});
}

Id Builder::lookup(int32_t operand, Per per, Id index) {
  if (index == no_step) index = constant(0);
  if (steps_[index].whole) {
    return add({Op::lookup, {index, no_step, no_step}, static_cast<double>(operand), per});
  }
  const Id below = apply(Op::floor, index);
  const Id low = lookup(operand, per, below);
  const Id high = lookup(operand, per, apply(Op::add, below, constant(1)));
  const Id share = apply(Op::subtract, index, below);
  return apply(Op::add, low, apply(Op::multiply, share, apply(Op::subtract, high, low)));
}

Id Builder::truth(Id value) {
  return steps_[value].boolean ? value : apply(Op::not_equal, value, constant(0));
}

Id Builder::masked(Id value, Id visible, double filler) {
  const Step step = steps_[value];
  if (filler == 0 && normalizes(step.op)) {
    // A normalizer has already given these keys no weight.
    const Step& scores = steps_[step.inputs[0]];
    if (scores.op == Op::where && scores.inputs[0] == visible && is(scores.inputs[2], -infinite)) {
      return value;
    }
  }
  return apply(Op::where, visible, value, constant(filler));
}

// It knows bounds on j - i, i - j and their absolute value, joined by `and` and `or`.
Reach Builder::reach_of(Id visible) const {
  const auto op_of = [&](Id id) { return steps_[id].op; };
  const auto is_difference = [&](Id id, Op first, Op second) {
    return op_of(id) == Op::subtract && op_of(steps_[id].inputs[0]) == first &&
           op_of(steps_[id].inputs[1]) == second;
  };
  const auto is_ahead = [&](Id id) {
    return is_difference(id, Op::key_position, Op::query_position);
  };
  const auto is_back = [&](Id id) {
    return is_difference(id, Op::query_position, Op::key_position);
  };

  std::vector<Reach> reaches(visible + 1);
  for (Id id = 0; id <= visible; ++id) {
    const Step& step = steps_[id];
    const Id a = step.inputs[0], b = step.inputs[1];
    if (!step.boolean || b == no_step) continue;
    if (step.op == Op::multiply) {
      reaches[id] = {std::min(reaches[a].back, reaches[b].back),
                     std::min(reaches[a].ahead, reaches[b].ahead)};
    } else if (step.op == Op::maximum) {
      reaches[id] = {std::max(reaches[a].back, reaches[b].back),
                     std::max(reaches[a].ahead, reaches[b].ahead)};
    } else if (step.op == Op::less || step.op == Op::less_equal) {
      if (op_of(a) == Op::key_position && op_of(b) == Op::query_position) reaches[id].ahead = 0;
      if (op_of(b) != Op::constant || !(std::abs(steps_[b].number) < 1e9)) continue;
      const auto bound = static_cast<int64_t>(std::max(0.0, std::ceil(steps_[b].number)));
      const Id inner = op_of(a) == Op::abs ? steps_[a].inputs[0] : no_step;
      const bool both_ways = inner != no_step && (is_ahead(inner) || is_back(inner));
      if (both_ways || is_back(a)) reaches[id].back = bound;
      if (both_ways || is_ahead(a)) reaches[id].ahead = bound;
    }
  }
  return reaches[visible];
}

Program Builder::finish(Id result, Id visible, Id carry) const {
  std::vector<bool> needed(steps_.size());
  for (auto id = static_cast<Id>(size()) - 1; id >= 0; --id) {
    const Step& step = steps_[id];
    if (id == result || id == carry || is_among(step.op, {Op::check, Op::collect})) {
      needed[id] = true;
    }
    for (const Id input : step.inputs) {
      if (needed[id] && input != no_step) needed[input] = true;
    }
  }

  Program program;
  std::vector<Id> places(steps_.size(), no_step);
  for (Id id = 0; id < size(); ++id) {
    if (!needed[id]) continue;
    places[id] = static_cast<Id>(program.steps.size());
    Step& step = program.steps.emplace_back(steps_[id]);
    for (Id& input : step.inputs) input = input == no_step ? no_step : places[input];
    step.varying_before = program.varying;
    program.varying += step.varies ? 1 : 0;
    program.mixes_heads = program.mixes_heads || step.op == Op::across_heads;
  }
  program.result = places[result];
  if (carry != no_step) {
    program.carry = places[carry];  // Every key has a state, seen or not.
  } else if (visible != no_step) {
    program.reach = reach_of(visible);
  }
  return program;
}

}  // namespace attnlab::formula
