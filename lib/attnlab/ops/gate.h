#pragma once

#include <ATen/core/Tensor.h>
#include <attnlab/kernels/token_maps.h>

namespace attnlab::ops {

using kernels::Curve;

/// curve(gates) * values, or curve(gates) if `values` is undefined. Both are [rows, width]; if the
/// gates are fewer, each serves as many neighbouring values.
at::Tensor gate(const at::Tensor& gates, Curve curve, const at::Tensor& values = {});

}  // namespace attnlab::ops
