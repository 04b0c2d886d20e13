#include <ATen/ATen.h>
#include <attnlab/ops/gpu.h>
#include <attnlab/ops/mode.h>

#include <unordered_map>
#include <utility>

namespace attnlab::ops {
namespace {

thread_local std::unordered_map<const c10::TensorImpl*, at::Tensor> narrow_copies;

/// One kernel converts a whole list.
std::vector<at::Tensor> converted(const std::vector<at::Tensor>& tensors, at::ScalarType type) {
  const at::NoGradGuard no_grad;
  std::vector<at::Tensor> copies;
  copies.reserve(tensors.size());
  for (const at::Tensor& tensor : tensors) copies.push_back(at::empty_like(tensor, type));
  if (!copies.empty()) at::_foreach_copy_(copies, tensors);
  return copies;
}

}  // namespace

bool takes_gpu_form(const at::Tensor& tensor) {
  return !tensor.is_cpu() && current_mode().path == Path::fused;
}

at::Tensor upload(const at::Tensor& host, at::Device device) {
  if (device.is_cpu()) return host;
  return (device.is_cuda() ? host.pin_memory() : host).to(device, /*non_blocking=*/true);
}

at::Tensor weight_as(const at::Tensor& weight, at::ScalarType type) {
  if (!weight.defined() || weight.scalar_type() == type) return weight;
  const auto found = narrow_copies.find(weight.unsafeGetTensorImpl());
  const bool serves = found != narrow_copies.end() && type == at::kBFloat16;
  return serves ? found->second : weight.to(type);
}

NarrowWeights::NarrowWeights(std::span<const at::Tensor> weights) {
  for (const at::Tensor& weight : weights) {
    if (takes_gpu_form(weight) && activation_type(weight) == at::kBFloat16) {
      weights_.push_back(weight);
    }
  }
  copies_ = converted(weights_, at::kBFloat16);
  for (size_t i = 0; i < weights_.size(); ++i) {
    copies_[i].set_requires_grad(weights_[i].requires_grad());
    narrow_copies.emplace(weights_[i].unsafeGetTensorImpl(), copies_[i]);
  }
}

NarrowWeights::~NarrowWeights() {
  for (const at::Tensor& weight : weights_) narrow_copies.erase(weight.unsafeGetTensorImpl());
}

void NarrowWeights::hand_back_gradients() const {
  std::vector<at::Tensor> narrow, sums;
  for (size_t i = 0; i < weights_.size(); ++i) {
    if (!copies_[i].grad().defined()) continue;
    narrow.push_back(std::exchange(copies_[i].mutable_grad(), {}));
    sums.push_back(weights_[i].grad());
  }
  const at::NoGradGuard no_grad;
  // Lists of two types would be added one tensor at a time.
  if (!sums.empty()) at::_foreach_add_(sums, converted(narrow, at::kFloat));
}

}  // namespace attnlab::ops
