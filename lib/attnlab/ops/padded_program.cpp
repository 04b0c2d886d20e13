#include <ATen/ATen.h>
#include <attnlab/ops/normalizers.h>
#include <attnlab/ops/padded_program.h>
#include <torch/csrc/autograd/variable.h>

namespace attnlab::ops {
namespace {

using formula::Op;

/// `input`, as large as `shape`, with 0 for a NaN in its gradient. That is the product of a slope
/// of 0, at a hidden key or in a branch not taken, and of what stands there.
Tensor guarded(const Tensor& input, at::IntArrayRef shape) {
  Tensor view = input.expand(shape);
  if (view.requires_grad() && at::GradMode::is_enabled()) {
    view.register_hook([](const Tensor& slope) {
      return slope.defined() ? at::where(slope.isnan(), 0, slope) : slope;
    });
  }
  return view;
}

/// Each key gets the number of the one `distance` before it, and the first ones `filler`.
Tensor shifted(const Tensor& x, int64_t distance, double filler = 0) {
  return at::constant_pad_nd(x, {distance, 0}, filler).narrow(-1, 0, x.size(-1));
}

/// u[j] = shares[j - 1] u[j - 1] + x[j], in rounds that double the distance covered.
Tensor carry_over(const Tensor& shares, Tensor x) {
  Tensor factors = shifted(shares, 1);
  for (int64_t distance = 1; distance < x.size(-1); distance *= 2) {
    x = x + factors * shifted(x, distance);
    factors = factors * shifted(factors, distance);
  }
  return x;
}

Tensor look_up(const Tensor& tables, const Tensor& index) {
  const int64_t size = tables.size(3);
  const Tensor starts =
      at::arange(0, tables.numel(), size, at::device(tables.device()).dtype(at::kLong))
          .view({tables.size(0), tables.size(1), tables.size(2), 1});
  const Tensor places = starts + index.detach().nan_to_num().clamp(0, size - 1).to(at::kLong);
  return tables.flatten().index_select(0, places.flatten()).view(places.sizes());
}

Tensor given_step(const formula::Step& step, const PaddedInputs& inputs) {
  const at::TensorOptions options = inputs.scores.options();
  const auto or_zero = [&](const Tensor& tensor) {
    return tensor.defined() ? tensor.to(options) : at::zeros({}, options);
  };
  switch (step.op) {
    case Op::score:
      return inputs.scores;
    case Op::query_position:
      return inputs.query_positions.to(options);
    case Op::key_position:
      return inputs.key_positions.to(options);
    case Op::head:
      return at::arange(1, inputs.scores.size(1) + 1, options).view({1, -1, 1, 1});
    case Op::length:
      return inputs.key_lengths.to(options);
    case Op::visible:
      return inputs.visible.to(options);
    case Op::carried:
      return or_zero(inputs.carried);
    case Op::noise:
      return or_zero(inputs.noise);
    default:
      TORCH_CHECK(step.op == Op::constant, "this step has no form on padded tensors");
      return at::scalar_tensor(step.number, options);
  }
}

// At a tie, min and max take their second argument; and a NaN from either.
Tensor pointwise_step(Op op, const Tensor& a, const Tensor& b, const Tensor& c) {
  switch (op) {
    case Op::add:
      return a + b;
    case Op::subtract:
      return a - b;
    case Op::multiply:
      return a * b;
    case Op::divide:
      return a / b;
    case Op::power:
      return a.pow(b);
    case Op::minimum:
      return at::where((a >= b).logical_or(b.isnan()), b, a);
    case Op::maximum:
      return at::where((a <= b).logical_or(b.isnan()), b, a);
    case Op::less:
      return (a < b).to(a.options());
    case Op::less_equal:
      return (a <= b).to(a.options());
    case Op::equal:
      return (a == b).to(a.options());
    case Op::not_equal:
      return (a != b).to(a.options());
    case Op::where:
      return at::where(a != 0, b, c);
    case Op::abs:
      return a.abs();
    case Op::exp:
      return a.exp();
    case Op::log:
      return a.log();
    case Op::log1p:
      return a.log1p();
    case Op::sqrt:
      return a.sqrt();
    case Op::floor:
      return a.detach().floor();
    case Op::sin:
      return a.sin();
    case Op::cos:
      return a.cos();
    case Op::tanh:
      return a.tanh();
    case Op::sigmoid:
      return a.sigmoid();
    default:
      return at::softplus(a, 1, 40);
  }
}

Tensor row_step(const formula::Step& step, const Tensor& x, const Tensor& second) {
  switch (step.op) {
    case Op::sum:
      return x.sum(-1, true);
    case Op::largest:
      return x.amax(-1, true);
    case Op::kth_largest:
      return kth_largest(x, static_cast<int64_t>(step.number));
    case Op::sum_before:
      return shifted(x, 1).cumsum(-1);
    case Op::sum_after:
      return shifted(x.flip(-1), 1).cumsum(-1).flip(-1);
    case Op::carry_over:
      return carry_over(x, second);
    case Op::softmax:
      return over_visible(x, [](const Tensor& scores) { return scores.softmax(-1); });
    case Op::sparsemax:
      return over_visible(x, sparsemax);
    case Op::entmax15:
      return over_visible(x, entmax15);
    default:
      return over_visible(x, [&](const Tensor& scores) { return entmax(scores, second); });
  }
}

}  // namespace

PaddedResult run_padded(const formula::Program& program, const PaddedInputs& inputs) {
  PaddedResult result;
  std::vector<Tensor> values;
  for (const formula::Step& step : program.steps) {
    std::array<Tensor, 3> in;
    const bool over_row = step.op >= Op::sum && step.op <= Op::entmax;
    at::DimVector shape(over_row ? inputs.scores.sizes() : at::IntArrayRef());
    for (size_t i = 0; i < in.size() && step.inputs[i] != formula::no_step; ++i) {
      in[i] = values[step.inputs[i]];
      shape = at::infer_size_dimvector(shape, in[i].sizes());
    }
    for (size_t i = 0; i < in.size() && in[i].defined(); ++i) {
      const bool is_alpha = step.op == Op::entmax && i == 1;
      if (is_alpha) shape.back() = 1;
      if (over_row || in[i].requires_grad()) in[i] = guarded(in[i], shape);
    }

    if (step.op < Op::lookup) {
      values.push_back(given_step(step, inputs));
    } else if (step.op == Op::lookup) {
      const Tensor& operand = inputs.operands[static_cast<size_t>(step.number)];
      values.push_back(step.per == formula::Per::key ? operand : look_up(operand, in[0]));
    } else if (step.op == Op::check) {
      if (in[0].isnan().any().item<bool>())
        result.failed_checks |= static_cast<uint32_t>(step.number);
      values.emplace_back();
    } else {
      values.push_back(over_row ? row_step(step, in[0], in[1])
                                : pointwise_step(step.op, in[0], in[1], in[2]));
    }
  }
  result.value = values[program.result];
  return result;
}

}  // namespace attnlab::ops
