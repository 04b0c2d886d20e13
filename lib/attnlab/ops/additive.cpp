#include <ATen/ATen.h>
#include <attnlab/ops/additive.h>
#include <attnlab/ops/gpu.h>
#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>

namespace attnlab::ops {
namespace {

/// [batch, heads, queries, keys, width]
at::Tensor hidden_layer(const at::Tensor& queries, const at::Tensor& keys) {
  return (queries.unsqueeze(3) + keys.unsqueeze(2)).tanh_();
}

at::Tensor plain_additive(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& v) {
  return at::einsum("bhqkw,hw->bhqk", {hidden_layer(queries, keys), v});
}

struct AdditiveInPieces : torch::autograd::Function<AdditiveInPieces> {
  /// Pieces of [batch, heads, queries, ...] whose hidden layer has 128 MB, or one query each.
  static std::vector<at::Tensor> pieces(const at::Tensor& by_query, const at::Tensor& keys) {
    return by_query.split(std::max<int64_t>(1, (int64_t{1} << 25) / keys.numel()), 2);
  }

  static at::Tensor forward(torch::autograd::AutogradContext* context, const at::Tensor& queries,
                            const at::Tensor& keys, const at::Tensor& v) {
    context->save_for_backward({queries, keys, v});
    std::vector<at::Tensor> scores = pieces(queries, keys);
    for (at::Tensor& piece : scores) piece = plain_additive(piece, keys, v);
    return at::cat(scores, 2);
  }

  static torch::autograd::variable_list backward(torch::autograd::AutogradContext* context,
                                                 torch::autograd::variable_list incoming) {
    const torch::autograd::variable_list saved = context->get_saved_variables();
    const at::Tensor &keys = saved[1], &v = saved[2];
    const std::vector<at::Tensor> slopes = pieces(incoming[0], keys);
    std::vector<at::Tensor> to_queries = pieces(saved[0], keys);
    const at::Tensor to_keys = at::zeros_like(keys), to_v = at::zeros_like(v);
    for (size_t i = 0; i < slopes.size(); ++i) {
      const at::Tensor hidden = hidden_layer(to_queries[i], keys);
      const at::Tensor inner = at::tanh_backward(slopes[i].unsqueeze(4).expand_as(hidden), hidden);
      to_v.add_(at::einsum("bhqk,bhqkw->hw", {slopes[i], hidden}));
      to_keys.add_(inner.sum(2));
      to_queries[i] = inner.sum(3);
    }
    return {at::cat(to_queries, 2) * v.unsqueeze(1), to_keys * v.unsqueeze(1), to_v};
  }
};

}  // namespace

at::Tensor additive_scores(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& v) {
  return takes_gpu_form(queries) ? AdditiveInPieces::apply(queries, keys, v)
                                 : plain_additive(queries, keys, v);
}

}  // namespace attnlab::ops
