#include <ATen/ATen.h>
#include <attnlab/layers/linear.h>

#include <string>

namespace attnlab {

Linear::Linear(int64_t in, int64_t out, Bias bias, Role role) {
  affine_.weight = add_parameter("weight", {out, in}, role);
  if (bias == Bias::yes) affine_.bias = add_parameter("bias", {out}, Role::bias);
}

std::shared_ptr<Linear> make_linear(int64_t in, int64_t out, Bias bias, Role role) {
  return std::make_shared<Linear>(in, out, bias, role);
}

HeadLinear::HeadLinear(int64_t heads, int64_t in, int64_t out, Bias bias) {
  for (int64_t head = 0; head < heads; ++head) {
    heads_.push_back(
        register_module(std::to_string(head), make_linear(in, out, bias, Role::score_matrix))
            ->affine());
  }
}

Tensor HeadLinear::forward(const Tensor& input) const {
  if (heads_.size() == 1) return ops::linear(input, heads_[0]);
  TORCH_CHECK(input.dim() >= 3 && input.size(1) == std::ssize(heads_), "a linear layer for ",
              heads_.size(), " heads got ", input.sizes());
  const Tensor by_row = input.movedim(1, -2);
  const Tensor output = ops::head_linear(by_row.flatten(-2).flatten(0, -2), heads_);
  std::vector<int64_t> shape = by_row.sizes().vec();
  shape.back() = heads_[0].weight.size(0);
  return output.view(shape).movedim(-2, 1);
}

std::shared_ptr<HeadLinear> make_head_linear(int64_t heads, int64_t in, int64_t out, Bias bias) {
  return std::make_shared<HeadLinear>(heads, in, out, bias);
}

}  // namespace attnlab
