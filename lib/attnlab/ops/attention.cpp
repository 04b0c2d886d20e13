#include <ATen/ATen.h>
#include <attnlab/ops/attention.h>
#include <attnlab/ops/mode.h>

namespace attnlab::ops {

Tensor pad_heads(const Tensor& rows, const Layout& layout, int64_t heads) {
  return widen(pad(rows, layout)).unflatten(2, {heads, -1}).transpose(1, 2);
}

Tensor unpad_heads(const Tensor& padded, const Layout& layout) {
  return unpad(padded.transpose(1, 2).flatten(2), layout);
}

Tensor visible_keys(const Pairing& pairing, at::Device device) {
  const auto lengths = [&](const Layout& layout) {
    return index_tensor(layout.lengths(), device).view({-1, 1, 1, 1});
  };
  const Tensor key = at::arange(pairing.keys.longest(), device);
  const Tensor query = at::arange(pairing.queries.longest(), device).unsqueeze(1);
  const Tensor real = key < lengths(pairing.keys);
  if (!pairing.causal) return real.expand({-1, -1, query.size(0), -1});
  return real.logical_and(key <= query + lengths(pairing.keys) - lengths(pairing.queries));
}

}  // namespace attnlab::ops
