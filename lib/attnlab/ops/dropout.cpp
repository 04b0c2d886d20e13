#include <ATen/ATen.h>
#include <attnlab/kernels/elementwise.h>
#include <attnlab/ops/dropout.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/mode.h>

namespace attnlab::ops {
namespace {

/// `base` may be undefined.
at::Tensor fused_dropout(const at::Tensor& base, const at::Tensor& update, double probability) {
  const kernels::Dropout mask = draw_dropout(probability);
  at::Tensor output = at::empty(update.sizes(), (base.defined() ? base : update).scalar_type());
  kernels::blend(matrix_of(update), matrix_of(output),
                 {.dropout = mask, .addend = matrix_of(base)});
  record("dropout", {base, update}, {output}, [mask](Backward& pass) {
    kernels::blend(pass.incoming(0), pass.outgoing(0));
    kernels::blend(pass.incoming(0), pass.outgoing(1), {.dropout = mask});
  });
  return output;
}

}  // namespace

at::Tensor dropout_mask(at::IntArrayRef shape, double probability, at::Device device) {
  at::Tensor mask = at::ones(shape, at::device(device).dtype(at::kFloat));
  if (!device.is_cpu()) return at::dropout(mask, probability, true);
  kernels::blend(matrix_of(mask), matrix_of(mask), {.dropout = draw_dropout(probability)});
  return mask;
}

at::Tensor dropout(const at::Tensor& input, double probability) {
  if (probability == 0) return input;
  if (takes_gpu_form(input)) return at::dropout(input, probability, true);
  if (fuses(input)) return fused_dropout({}, readable(input), probability);
  return (input * dropout_mask(input.sizes(), probability, input.device())).to(input.scalar_type());
}

at::Tensor add_dropout(const at::Tensor& base, const at::Tensor& update, double probability) {
  TORCH_CHECK(base.sizes() == update.sizes(), "add_dropout expected ", base.sizes(), " but got ",
              update.sizes());
  if (fuses(base)) return fused_dropout(readable(base), readable(update), probability);
  return (base + dropout(update, probability)).to(base.scalar_type());
}

}  // namespace attnlab::ops
