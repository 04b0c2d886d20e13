#include <ATen/ATen.h>
#include <attnlab/kernels/norm.h>
#include <attnlab/ops/dropout.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/norm.h>

namespace attnlab::ops {
namespace {

at::Tensor plain_norm(const at::Tensor& input, const NormWeights& weights, const at::Tensor& update,
                      double probability) {
  const at::Tensor sum =
      update.defined() ? widen(input) + dropout(widen(update), probability) : widen(input);
  const at::Tensor normed =
      weights.bias.defined()
          ? at::layer_norm(sum, {sum.size(-1)}, weights.gain, weights.bias, weights.eps)
          : sum * at::rsqrt(sum.square().mean(-1, true) + weights.eps) * weights.gain;
  return normed.to(activation_type(weights.gain));
}

at::Tensor gpu_norm(const at::Tensor& input, const NormWeights& weights, const at::Tensor& update,
                    double probability) {
  const at::Tensor sum = update.defined() ? input + dropout(update, probability) : input;
  const at::Tensor gain = weight_as(weights.gain, sum.scalar_type());
  const at::Tensor normed =
      weights.bias.defined()
          ? at::layer_norm(sum, {sum.size(-1)}, gain, weight_as(weights.bias, sum.scalar_type()),
                           weights.eps)
          : at::rms_norm(sum, {sum.size(-1)}, gain, weights.eps);
  return normed.to(activation_type(weights.gain));
}

at::Tensor fused_norm(const at::Tensor& input, const NormWeights& weights, const at::Tensor& update,
                      double probability) {
  const std::vector<at::Tensor> inputs{input, update, weights.gain, weights.bias};
  at::Tensor output = at::empty(input.sizes(), activation_type(weights.gain));
  at::Tensor standardized;
  at::Tensor inverse_deviation;
  if (needs_gradient(inputs)) {
    standardized = at::empty_like(output);
    inverse_deviation = at::empty({input.size(0)}, at::kFloat);
  }
  const auto norm = [=, mask = draw_dropout(probability)] {
    return kernels::Norm{floats_of(weights.gain),         floats_of(weights.bias),
                         static_cast<float>(weights.eps), mask,
                         matrix_of(standardized),         floats_of(inverse_deviation)};
  };
  kernels::norm_forward(norm(), matrix_of(input), matrix_of(update), matrix_of(output));
  record("layer_norm", inputs, {output}, [norm](Backward& pass) {
    kernels::norm_backward(
        norm(), pass.incoming(0),
        {pass.outgoing(0), pass.outgoing(1), pass.outgoing(2), pass.outgoing(3)});
  });
  return output;
}

}  // namespace

at::Tensor layer_norm(const at::Tensor& input, const NormWeights& weights, const at::Tensor& update,
                      double probability) {
  TORCH_CHECK(input.dim() == 2 && input.size(1) == weights.gain.numel(),
              "layer_norm expected [rows, ", weights.gain.numel(), "] but got ", input.sizes());
  TORCH_CHECK(!update.defined() || update.sizes() == input.sizes(),
              "layer_norm expected an update of ", input.sizes(), " but got ", update.sizes());
  if (takes_gpu_form(input)) return gpu_norm(input, weights, update, probability);
  if (!fuses(weights.gain)) return plain_norm(input, weights, update, probability);
  return fused_norm(readable(input), weights, readable(update), probability);
}

}  // namespace attnlab::ops
