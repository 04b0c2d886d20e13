#pragma once

#include <attnlab/layers/layer.h>

#include <cstdint>
#include <map>
#include <string>

namespace attnlab {

struct Initializer {
  enum class Scheme : uint8_t {
    scaled_xavier,
    xavier,
    joint_xavier,
    kaiming,
    gpt2,
    uniform,
    bahdanau,
    lecun
  };
  Scheme scheme = Scheme::xavier;
  double range = 0.1;       ///< Of `uniform`.
  int64_t joint_rows = 0;   ///< If not 0, Xavier takes a matrix for part of one with so many rows.
  double deviation = 0.02;  ///< Of `gpt2`.
  int64_t sublayers = 1;    ///< Of the side that a module is in, with each use of a shared one.
  std::map<std::string, int64_t> depths = {};  ///< Of each side's stack, by its name.
  bool is_lookup =
      false;  ///< Whether a module's matrix has a row for each input, as an embedding's.
};

/// Sets every Layer's parameters under `root`. Each depends only on `seed` and its own name.
void initialize(torch::nn::Module& root, const Initializer& initializer, uint64_t seed,
                const std::string& root_name = "");

/// A new parameter, which `initialize` fills unless something else has by then.
Tensor unfilled(at::IntArrayRef shape);

/// Every Layer under `root`, by what its parameters' names start with, as "encoder.0.norm.".
std::map<std::string, const Layer*> named_layers(const torch::nn::Module& root,
                                                 const std::string& prefix = "");

/// The parameters that have a FirstValue, and so no weight decay, each with its `rate_scale`.
std::map<std::string, double> undecayed_weights(const torch::nn::Module& root);

}  // namespace attnlab
