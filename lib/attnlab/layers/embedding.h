#pragma once

#include <attnlab/config/section.h>
#include <attnlab/layers/layer.h>
#include <attnlab/ops/linear.h>

#include <cstdint>
#include <memory>

namespace attnlab {

class Embedding : public Layer {
 public:
  Embedding(int64_t size, int64_t width, double scale);

  /// [tokens] -> [tokens, width]
  Tensor forward(const Tensor& tokens) const;
  const Tensor& weight() const { return weight_; }

 private:
  Tensor weight_;
  double scale_;
};

enum class Tying : uint8_t {
  none,
  output,  ///< The output layer uses the target embedding's matrix.
  input,   ///< The source does.
  all,     ///< Both do.
};

constexpr bool ties_output(Tying tying) { return tying == Tying::output || tying == Tying::all; }
constexpr bool ties_source(Tying tying) { return tying == Tying::input || tying == Tying::all; }

struct VocabularySizes {
  int64_t source = 0;
  int64_t target = 0;
  int64_t unknown = 0;  ///< The id that a model that copies reads in place of any past the end.
};

struct EmbeddingSettings {
  int64_t width = 0;
  Tying tying = Tying::output;
  bool scaled = true;
  bool output_bias = false;
};

/// `defaults` also gives the width, which each architecture names in its own way.
EmbeddingSettings read_embedding_settings(config::Section model, EmbeddingSettings defaults);

/// The three layers that touch a vocabulary. A shared matrix is registered with `owner` once.
struct TokenLayers {
  TokenLayers(torch::nn::Module& owner, const EmbeddingSettings& settings, VocabularySizes sizes,
              int64_t feature_width);

  std::shared_ptr<Embedding> source;
  std::shared_ptr<Embedding> target;
  ops::Affine output;
};

}  // namespace attnlab
