#pragma once

#include <attnlab/kernels/vocabulary.h>

#include <cstdint>

namespace attnlab::kernels {

/// The target distribution: `on_gold` on the gold token and `on_others` on each other one.
struct Targets {
  const int64_t* gold = nullptr;
  float on_gold = 1;
  float on_others = 0;

  /// If it is not 0, rows 2i and 2i + 1 are twins with one gold token, and their loss gains this
  /// times KL(p || q) + KL(q || p), where p and q are their distributions.
  float on_divergence = 0;

  /// Or, if it is not null, the gradients are those of a loss in which each row's gold token has
  /// exp(rival) more probability. The loss itself is not changed.
  const float* rival = nullptr;
};

/// One value for each row, and the gradients of the summed loss if `features` is present.
struct LossResults {
  float* loss = nullptr;
  float* gold_log = nullptr;
  bool* correct = nullptr;
  Matrix features;
  Matrix weight;  ///< Float32; accumulates.
  Matrix bias;    ///< Likewise.
};

void cross_entropy(const Matrix& features, const OutputLayer& layer, const Targets& targets,
                   const LossResults& results);

}  // namespace attnlab::kernels
