#pragma once

#include <attnlab/attention/standard.h>
#include <attnlab/layers/norm.h>

#include <memory>

// The maps of single tokens that stand before and after the standard attention's stages. Their
// weights are registered with `owner`.
namespace attnlab {

/// Rows -> queries, keys and values, as [tokens, heads * width].
class InputMaps {
 public:
  InputMaps(torch::nn::Module& owner, const StandardSettings& settings);

  Tensor queries(const Tensor& rows) const;

  /// Both have `kv_heads` heads. Keys that nothing reads are undefined.
  Memory keys_and_values(const Packed& rows) const;

 private:
  int64_t kv_heads_;
  bool reads_keys_;
  std::shared_ptr<Linear> query_, key_, value_, latent_, rotary_key_;
  std::shared_ptr<LayerNorm> query_norm_, key_norm_, latent_norm_;
};

/// Ye et al. (2025): of two neighbouring heads, which share their values, the second is taken from
/// the first.
class HeadSubtraction : public Layer {
 public:
  explicit HeadSubtraction(const StandardSettings& settings);

  /// [queries, heads * width] -> [queries, heads / 2 * width]
  Tensor of_sums(const Tensor& sums) const;

  /// [hypotheses, heads, queries, keys] -> [hypotheses, heads / 2, queries, keys]
  Tensor of_weights(const Tensor& weights) const;

 private:
  Tensor lambda() const;

  double first_lambda_;
  int64_t width_;
  Tensor vectors_;  ///< u1, u2, w1 and w2.
};

/// The heads' weighted sums -> the context.
class OutputMaps {
 public:
  OutputMaps(torch::nn::Module& owner, const StandardSettings& settings);

  /// Joins differential heads, and applies the gate.
  Attended finish_heads(Attended heads, const Tensor& inputs) const;

  Tensor project(const Tensor& sums) const { return output_ ? output_->forward(sums) : sums; }

 private:
  std::shared_ptr<Linear> output_, gate_;
  std::shared_ptr<HeadSubtraction> difference_;
};

}  // namespace attnlab
