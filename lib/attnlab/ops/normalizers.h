#pragma once

#include <ATen/core/Tensor.h>

#include <functional>

// The plain formulas of the sparse normalizers. Each runs over the last dimension, where a hidden
// key scores minus infinity, and needs a finite score in each row.
namespace attnlab::ops {

/// Martins and Astudillo (2016): max(0, z - t), with the t that makes the sum 1.
at::Tensor sparsemax(const at::Tensor& scores);

/// Peters et al. (2019), 1.5-entmax: max(0, z / 2 - t)^2, with the t that makes the sum 1.
at::Tensor entmax15(const at::Tensor& scores);

/// Likewise, max(0, (alpha - 1) z - t)^(1 / (alpha - 1)), for alpha in (1, 2].
at::Tensor entmax(const at::Tensor& scores, const at::Tensor& alpha);

/// Each row's k-th largest score, or minus infinity if there are fewer. It has no gradient.
at::Tensor kth_largest(const at::Tensor& scores, int64_t k);

/// `normalize(scores)`, where a row may have no finite score. Hidden keys get a weight of 0.
at::Tensor over_visible(const at::Tensor& scores,
                        const std::function<at::Tensor(const at::Tensor&)>& normalize);

}  // namespace attnlab::ops
