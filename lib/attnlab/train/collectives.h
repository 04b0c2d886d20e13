#pragma once

#include <ATen/core/Tensor.h>
#include <attnlab/train/ranks.h>

// Every rank makes the same call, with a contiguous float32 tensor of one size, on any device.
// Open MPI's own reduction adds on the host. These only have it carry the numbers along a binomial
// tree, and add on the tensor's device, in an order that the number of ranks fixes.
namespace attnlab {

void broadcast_from_rank_zero(Ranks& ranks, const at::Tensor& numbers);

/// The other ranks are left with partial sums.
void sum_on_rank_zero(Ranks& ranks, const at::Tensor& numbers);

}  // namespace attnlab
