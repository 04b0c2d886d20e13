#pragma once

#include <attnlab/formula/program.h>
#include <attnlab/ops/layout.h>

#include <cstdint>
#include <vector>

// A formula::Program in ATen, a step at a time, on padded tensors.
namespace attnlab::ops {

/// Each broadcasts against the scores, [batch, heads, queries, keys].
struct PaddedInputs {
  Tensor scores;
  Tensor visible;
  Tensor query_positions, key_positions, key_lengths;
  Tensor carried = {};  ///< Undefined for zeros, like the noise.
  Tensor noise = {};

  /// A table is [batch or 1, heads or 1, queries or 1, size], and keys' numbers [batch, heads, 1,
  /// keys].
  std::vector<Tensor> operands = {};
};

struct PaddedResult {
  Tensor value;
  uint32_t failed_checks = 0;
};

PaddedResult run_padded(const formula::Program& program, const PaddedInputs& inputs);

}  // namespace attnlab::ops
