#include <ATen/ATen.h>
#include <attnlab/kernels/elementwise.h>
#include <attnlab/kernels/product.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/linear.h>
#include <attnlab/ops/meter.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/weight_cache.h>

namespace attnlab::ops {
namespace {

at::Tensor plain_linear(const at::Tensor& input, const Affine& affine, Activation activation) {
  if (Meter* meter = Meter::current()) meter->products += input.numel() * affine.weight.size(0);
  const at::ScalarType type = activation_type(affine.weight);
  // LibTorch's bfloat16 products on the CPU keep code for each shape that they meet. Their numbers
  // are those of float32 products of rounded operands.
  const auto operand = [&](const at::Tensor& narrow) {
    return narrow.defined() && narrow.is_cpu() ? widen(narrow) : narrow;
  };
  const at::Tensor output =
      at::linear(operand(input.to(type)), operand(weight_as(affine.weight, type)),
                 operand(weight_as(affine.bias, type)))
          .to(type);
  return activation == Activation::relu ? output.relu() : output;
}

at::Tensor fused_linear(const at::Tensor& input, const Affine& affine, Activation activation) {
  const at::ScalarType type = activation_type(affine.weight);
  const bool relu = activation == Activation::relu;
  at::Tensor output = at::empty({input.size(0), affine.weight.size(0)}, type);
  const PackedWeight* weight = &packed_weight(affine);
  kernels::multiply(matrix_of(input), weight->forward, matrix_of(output),
                    {floats_of(affine.bias), relu});

  const std::vector<at::Tensor> inputs{input, affine.weight, affine.bias};
  if (!needs_gradient(inputs)) return output;
  const at::Tensor activated = relu ? output.tensor_data() : at::Tensor();
  record("linear", inputs, {output},
         [input, relu, activated, weight, owner = affine.cache](Backward& pass) {
           kernels::Matrix incoming = pass.incoming(0);
           at::Tensor masked;
           if (relu) {
             masked = at::empty_like(activated);
             kernels::relu_backward(incoming, matrix_of(activated), matrix_of(masked));
             incoming = matrix_of(masked);
           }
           kernels::linear_backward(
               incoming, matrix_of(input), weight->backward,
               {pass.outgoing(0), pass.outgoing(1, Writes::some), pass.outgoing(2, Writes::some)});
         });
  return output;
}

at::Tensor fused_head_linear(const at::Tensor& input, std::span<const Affine> heads) {
  const int64_t count = std::ssize(heads), out = heads[0].weight.size(0);
  const auto part = [count](const kernels::Matrix& all, int64_t head) {
    return all.column_block(head * (all.columns / count), all.columns / count);
  };
  at::Tensor output = at::empty({input.size(0), count * out}, activation_type(heads[0].weight));
  std::vector<at::Tensor> inputs{input};
  std::vector<std::pair<const PackedWeight*, std::shared_ptr<WeightCache>>> weights;
  for (int64_t head = 0; head < count; ++head) {
    weights.emplace_back(&packed_weight(heads[head]), heads[head].cache);
    inputs.insert(inputs.end(), {heads[head].weight, heads[head].bias});
    kernels::multiply(part(matrix_of(input), head), weights.back().first->forward,
                      part(matrix_of(output), head), {floats_of(heads[head].bias)});
  }
  record("head_linear", inputs, {output}, [=](Backward& pass) {
    const kernels::Matrix to_input = pass.outgoing(0);
    for (int64_t head = 0; head < count; ++head) {
      kernels::linear_backward(part(pass.incoming(0), head), part(matrix_of(input), head),
                               weights[head].first->backward,
                               {part(to_input, head), pass.outgoing(1 + 2 * head, Writes::some),
                                pass.outgoing(2 + 2 * head, Writes::some)});
    }
  });
  return output;
}

/// A product reads and writes nothing narrower than its own type.
at::Tensor product_input(const at::Tensor& input) {
  return current_mode().precision == Precision::full ? widen(input) : input;
}

}  // namespace

at::Tensor head_linear(const at::Tensor& input, std::span<const Affine> heads) {
  const int64_t in = heads[0].weight.size(1);
  TORCH_CHECK(input.dim() == 2 && input.size(1) == std::ssize(heads) * in, "a linear layer for ",
              heads.size(), " heads of width ", in, " got ", input.sizes());
  if (fuses(heads[0].weight) && input.numel() > 0) {
    return fused_head_linear(readable(product_input(input)), heads);
  }
  std::vector<at::Tensor> parts = input.split(in, 1);
  for (size_t head = 0; head < parts.size(); ++head) {
    parts[head] = plain_linear(parts[head], heads[head], Activation::none);
  }
  return at::cat(parts, 1);
}

at::Tensor linear(const at::Tensor& input, const Affine& affine, Activation activation) {
  TORCH_CHECK(input.size(-1) == affine.weight.size(1), "linear expected width ",
              affine.weight.size(1), " but got ", input.sizes());
  if (!fuses(affine.weight) || input.numel() == 0) return plain_linear(input, affine, activation);
  const at::Tensor rows = product_input(input);
  if (input.dim() == 2) return fused_linear(readable(rows), affine, activation);
  std::vector<int64_t> shape = input.sizes().vec();
  shape.back() = affine.weight.size(0);
  return fused_linear(readable(rows.reshape({-1, input.size(-1)})), affine, activation).view(shape);
}

}  // namespace attnlab::ops
