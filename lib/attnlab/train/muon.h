#pragma once

#include <ATen/core/Tensor.h>
#include <torch/nn/module.h>

#include <set>
#include <span>
#include <string>

namespace attnlab {

/// The names of the weights that Muon steps: the matrices between hidden vectors. Embeddings, the
/// output layer, single rows and weights with a FirstValue are not among them.
std::set<std::string> hidden_matrices(const torch::nn::Module& root);

struct MuonOptions {
  double rate = 0;
  double momentum = 0;
  double decay = 0;           ///< The weight shrinks by rate * decay.
  double gradient_scale = 1;  ///< Applied first.
};

/// A matrix, whose `grad()` is defined, and its gradient's running mean.
struct MuonSlot {
  at::Tensor weight;
  at::Tensor mean;
};

/// One step of Jordan et al. (2024), at the size that Liu et al. (2025) give it, which suits
/// AdamW's rates. It leaves the gradients zeroed.
void muon_step(std::span<const MuonSlot> slots, const MuonOptions& options);

}  // namespace attnlab
