#include <ATen/ATen.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/gate.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/mode.h>

namespace attnlab::ops {
namespace {

at::Tensor plain_gate(const at::Tensor& gates, Curve curve, const at::Tensor& values) {
  const at::Tensor x = takes_gpu_form(gates) ? gates : widen(gates);
  const at::Tensor open = curve == Curve::sigmoid ? x.sigmoid()
                          : curve == Curve::silu  ? at::silu(x)
                                                  : at::gelu(x, "tanh");
  if (!values.defined()) return open.to(gates.scalar_type());
  const at::Tensor gated = values.unflatten(1, {gates.size(1), -1}) * open.unsqueeze(2);
  return gated.flatten(1).to(values.scalar_type());
}

at::Tensor fused_gate(const at::Tensor& gates, Curve curve, const at::Tensor& values) {
  const at::Tensor& like = values.defined() ? values : gates;
  at::Tensor output = at::empty(like.sizes(), like.scalar_type());
  kernels::gate_forward({curve, matrix_of(gates), matrix_of(values)}, matrix_of(output));
  record("gate", {gates, values}, {output}, [=](Backward& pass) {
    kernels::gate_backward({curve, matrix_of(gates), matrix_of(values)}, pass.incoming(0),
                           pass.outgoing(0), pass.outgoing(1));
  });
  return output;
}

}  // namespace

at::Tensor gate(const at::Tensor& gates, Curve curve, const at::Tensor& values) {
  TORCH_CHECK(gates.dim() == 2 &&
                  (!values.defined() || (values.dim() == 2 && values.size(0) == gates.size(0) &&
                                         values.size(1) % gates.size(1) == 0)),
              "gate got gates ", gates.sizes(), " that do not fit its values");
  if (!fuses(gates)) return plain_gate(gates, curve, values);
  return fused_gate(readable(gates), curve, readable(values));
}

}  // namespace attnlab::ops
