#pragma once

#include <attnlab/config/section.h>
#include <attnlab/layers/linear.h>
#include <attnlab/ops/gate.h>

#include <cstdint>
#include <memory>
#include <optional>

namespace attnlab {

struct FeedForwardSettings {
  int64_t width = 0;                     ///< Inside.
  std::optional<ops::Curve> curve = {};  ///< In place of the ReLU.
  bool gated = false;
  double dropout = 0;
  Bias bias = Bias::yes;
};

FeedForwardSettings read_feed_forward(config::Section model);

/// Vaswani et al. (2017), section 3.3: f(x W1 + b1) W2 + b2. Gated, as in Shazeer (2020), it is
/// (f(x W1 + b1) * (x V + c)) W2 + b2.
class FeedForward : public Layer {
 public:
  FeedForward(int64_t width, const FeedForwardSettings& settings);

  Tensor forward(const Tensor& rows) const;

 private:
  FeedForwardSettings settings_;
  std::shared_ptr<Linear> expand_, contract_, gated_;
};

}  // namespace attnlab
