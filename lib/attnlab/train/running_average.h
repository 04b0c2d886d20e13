#pragma once

#include <attnlab/weights/safetensors.h>

#include <cstdint>

namespace attnlab {

/// A mean of the weights after each update so far, in which later updates count more: update s has
/// a share that grows as s^η. It has no horizon, so it suits a run of any
/// length, and it smooths out the noise of a high rate as lowering the rate would.
class RunningAverage {
 public:
  /// The averaged updates are on average `age` times the run's length old; 0 averages nothing.
  RunningAverage(NamedTensors weights, double age);

  /// Takes in the weights as they are after `update`, which counts from 1.
  void add(int64_t update);

  /// The mean, for a checkpoint. Empty if nothing is averaged.
  const NamedTensors& state() const { return mean_; }

  /// Puts the mean into the model, and the model's weights in its place.
  void exchange();

 private:
  NamedTensors weights_;
  NamedTensors mean_;
  double age_;
};

}  // namespace attnlab
