#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

// What the ops share on a GPU. There an op's fast form is made of LibTorch's own fast ops, and
// nothing waits for the device.
namespace attnlab::ops {

/// Whether an op on `tensor` takes that form: off the CPU, unless the plain path is asked for.
bool takes_gpu_form(const at::Tensor& tensor);

/// A CPU tensor on `device`, without waiting for the work that is queued there.
at::Tensor upload(const at::Tensor& host, at::Device device);

/// `weight` as `type`: its copy in the open NarrowWeights, if there is one.
at::Tensor weight_as(const at::Tensor& weight, at::ScalarType type);

/// Holds bfloat16 copies of a model's weights for this thread, all made in one call. It does
/// nothing on the CPU or in float32. The weights must not change while it lives.
class NarrowWeights {
 public:
  explicit NarrowWeights(std::span<const at::Tensor> weights);
  ~NarrowWeights();
  NarrowWeights(const NarrowWeights&) = delete;
  NarrowWeights& operator=(const NarrowWeights&) = delete;

  /// After a backward pass: moves the copies' gradients to the weights', which must be defined.
  void hand_back_gradients() const;

 private:
  std::vector<at::Tensor> weights_, copies_;
};

}  // namespace attnlab::ops
