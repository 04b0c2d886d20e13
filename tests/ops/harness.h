#pragma once

#include <ATen/ATen.h>
#include <attnlab/ops/mode.h>
#include <support/tensors.h>

#include <functional>

namespace attnlab::testing {

/// An op's inputs. Activations take the mode's type and come in many layouts; parameters are
/// float32 leaves.
struct Operands {
  Tensors activations;
  Tensors parameters = {};
};

using Op = std::function<Tensors(const Tensors& activations, const Tensors& parameters)>;

/// Calls `body` under each instruction set that this machine can run, with 1 and with 3 threads.
void for_each_machine(const std::function<void()>& body);

/// Runs the test case once in each precision. Where the processor has no bfloat16 products, that
/// run is reported as skipped.
ops::Precision each_precision();

/// Checks the op's outputs and every gradient against its plain formula in double: the plain path,
/// and the fused path on each machine, in both precisions. A fused pass must also repeat exactly.
void check_against_formula(const Operands& operands, const Op& op);

/// For an op without matrix products, whose kernel takes bfloat16 operands on any processor.
void check_on_bf16_operands(const Operands& operands, const Op& op);

/// Normal numbers that are the same in every run and differ from call to call.
Tensor noise(at::IntArrayRef shape, double deviation = 1);

/// Likewise, whole numbers in [0, count).
Tensor random_indices(int64_t size, int64_t count);

}  // namespace attnlab::testing
