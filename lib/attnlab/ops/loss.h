#pragma once

#include <attnlab/ops/linear.h>

#include <cstdint>

namespace attnlab::ops {

/// Where label smoothing puts its mass e.
enum class Spread : uint8_t {
  others,  ///< e / (V - 1) on each token but the gold one (tensor2tensor).
  all,     ///< e / V on every token (PyTorch).
};

struct Smoothing {
  double amount = 0;
  Spread spread = Spread::others;
};

/// The weight that is left on the gold token, in a vocabulary of `size`.
double share_on_gold(Smoothing smoothing, int64_t size);

struct Loss {
  at::Tensor total;     ///< Smoothed cross-entropy, summed over tokens; the one to differentiate.
  at::Tensor gold_log;  ///< [tokens] log-probability of each gold token, never smoothed.
  at::Tensor correct;   ///< [tokens] whether the gold token has the highest score.
};

/// Output projection and log-softmax, in at least float32.
at::Tensor log_probabilities(const at::Tensor& features, const Affine& output);

/// Output projection, softmax and cross-entropy. The fused form never holds all the logits.
/// If `rival` is given, exp(rival), [tokens], is added to each gold token's probability.
Loss output_loss(const at::Tensor& features, const Affine& output, const at::Tensor& gold,
                 Smoothing smoothing, const at::Tensor& rival = {});

/// R-Drop (Liang et al. 2021), for two passes over one batch that give the distributions p and q:
/// the mean of their losses, plus `weight` (KL(p || q) + KL(q || p)) / 4, summed over tokens. That
/// is half of the paper's loss, with its alpha as `weight`.
at::Tensor consistent_loss(const at::Tensor& first, const at::Tensor& second, const Affine& output,
                           const at::Tensor& gold, Smoothing smoothing, double weight);

}  // namespace attnlab::ops
