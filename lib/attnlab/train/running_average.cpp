#include <ATen/core/grad_mode.h>
#include <attnlab/train/running_average.h>

#include <utility>

namespace attnlab {

RunningAverage::RunningAverage(NamedTensors weights, double age)
    : weights_(std::move(weights)), age_(age) {
  for (const auto& [name, weight] : weights_) {
    if (age_ > 0 && weight.requires_grad()) mean_.emplace(name, weight.detach().clone());
  }
}

void RunningAverage::add(int64_t update) {
  const at::NoGradGuard no_grad;
  const double share = (1 - age_) / (1 + (age_ * static_cast<double>(update - 2)));
  for (const auto& [name, mean] : mean_) mean.lerp_(weights_.at(name), share);
}

void RunningAverage::exchange() {
  const at::NoGradGuard no_grad;
  for (const auto& [name, mean] : mean_) {
    const at::Tensor& weight = weights_.at(name);
    const at::Tensor own = weight.clone();
    weight.copy_(mean);
    mean.copy_(own);
  }
}

}  // namespace attnlab
