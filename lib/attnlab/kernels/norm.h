#pragma once

#include <attnlab/kernels/matrix.h>

namespace attnlab::kernels {

/// out = gain * standardized(input + dropout(update)) + bias. `update` may be absent.
/// Without a bias it is RMSNorm, and no mean is taken off.
struct Norm {
  const float* gain = nullptr;
  const float* bias = nullptr;
  float eps = 0;
  Dropout dropout;
  Matrix standardized;                 ///< Kept for the backward pass, if wanted.
  float* inverse_deviation = nullptr;  ///< Likewise: one for each row.
};

struct NormGradients {
  Matrix input;
  Matrix update;
  Matrix gain;
  Matrix bias;
};

void norm_forward(const Norm& norm, const Matrix& input, const Matrix& update, const Matrix& out);
void norm_backward(const Norm& norm, const Matrix& incoming, const NormGradients& gradients);

}  // namespace attnlab::kernels
