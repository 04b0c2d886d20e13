#include <ATen/ATen.h>
#include <attnlab/kernels/cross_entropy.h>
#include <attnlab/kernels/elementwise.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/loss.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/weight_cache.h>

namespace attnlab::ops {
namespace {

struct TargetShares {
  double on_gold;
  double on_others;
};

TargetShares target_shares(Smoothing smoothing, int64_t size) {
  const auto others = static_cast<double>(size - 1);
  const double each = smoothing.amount / (smoothing.spread == Spread::all ? others + 1 : others);
  return {1 - each * others, each};
}

Loss plain_loss(const at::Tensor& logs, const at::Tensor& gold, TargetShares shares,
                const at::Tensor& rival = {}) {
  const at::Tensor own_log = logs.gather(1, gold.unsqueeze(1)).squeeze(1);
  const at::Tensor gold_log = rival.defined() ? at::logaddexp(own_log, rival) : own_log;
  const at::Tensor others_log = logs.sum(1) - own_log;
  return {-(shares.on_gold * gold_log + shares.on_others * others_log).sum(), gold_log.detach(),
          own_log >= logs.amax(1)};
}

// The gradients are computed with the loss, while the logits are in cache, and only scaled later.
Loss fused_loss(const at::Tensor& features, const Affine& output, const at::Tensor& gold,
                TargetShares shares, double on_divergence = 0, const at::Tensor& rival = {}) {
  const int64_t size = output.weight.size(0);
  TORCH_CHECK(features.dim() == 2 && features.size(1) == output.weight.size(1) &&
                  gold.numel() == features.size(0),
              "output_loss got features ", features.sizes(), ", weight ", output.weight.sizes(),
              " and gold ", gold.sizes());
  TORCH_CHECK(gold.min().item<int64_t>() >= 0 && gold.max().item<int64_t>() < size,
              "output_loss expected tokens below ", size);

  const std::vector<at::Tensor> inputs{features, output.weight, output.bias};
  std::vector<at::Tensor> slopes(inputs.size());
  if (needs_gradient(inputs)) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].defined()) slopes[i] = at::zeros(inputs[i].sizes(), at::kFloat);
    }
  }

  const at::Tensor losses = at::empty(gold.sizes(), at::kFloat);
  Loss loss{{}, at::empty_like(losses), at::empty(gold.sizes(), at::kBool)};
  kernels::cross_entropy(
      matrix_of(features), packed_output(output),
      {gold.const_data_ptr<int64_t>(), static_cast<float>(shares.on_gold),
       static_cast<float>(shares.on_others), static_cast<float>(on_divergence), floats_of(rival)},
      {floats_of(losses), floats_of(loss.gold_log), loss.correct.data_ptr<bool>(),
       matrix_of(slopes[0]), matrix_of(slopes[1]).accumulating(),
       matrix_of(slopes[2]).accumulating()});
  loss.total = losses.sum();
  record("output_loss", inputs, {loss.total}, [slopes](Backward& pass) {
    for (size_t i = 0; i < slopes.size(); ++i) {
      kernels::blend(matrix_of(slopes[i]), pass.outgoing(i), {.scale = *pass.incoming(0).floats()});
    }
  });
  return loss;
}

}  // namespace

double share_on_gold(Smoothing smoothing, int64_t size) {
  return target_shares(smoothing, size).on_gold;
}

at::Tensor log_probabilities(const at::Tensor& features, const Affine& output) {
  return widen(linear(features, output)).log_softmax(1);
}

Loss output_loss(const at::Tensor& features, const Affine& output, const at::Tensor& gold,
                 Smoothing smoothing, const at::Tensor& rival) {
  const TargetShares shares = target_shares(smoothing, output.weight.size(0));
  if (!fuses(output.weight)) {
    return plain_loss(log_probabilities(features, output), gold, shares, rival);
  }
  if (!rival.defined()) return fused_loss(readable(features), output, gold.contiguous(), shares);
  // The kernel allows for the rival in the logits' gradient, and leaves the rest to this.
  const at::Tensor wide = widen(rival).contiguous();
  Loss loss = fused_loss(readable(features), output, gold.contiguous(), shares, 0, wide);
  const at::Tensor gain = at::softplus(wide - loss.gold_log);
  return {loss.total - shares.on_gold * gain.sum(), loss.gold_log + gain.detach(), loss.correct};
}

at::Tensor consistent_loss(const at::Tensor& first, const at::Tensor& second, const Affine& output,
                           const at::Tensor& gold, Smoothing smoothing, double weight) {
  const TargetShares shares = target_shares(smoothing, output.weight.size(0));
  if (fuses(output.weight)) {
    const at::Tensor twins = at::stack({first, second}, 1).flatten(0, 1);
    return fused_loss(readable(twins), output, gold.repeat_interleave(2), shares, weight / 2)
               .total /
           2;
  }
  const at::Tensor log_p = log_probabilities(first, output);
  const at::Tensor log_q = log_probabilities(second, output);
  const at::Tensor both_ways = ((log_p.exp() - log_q.exp()) * (log_p - log_q)).sum();
  return (plain_loss(log_p, gold, shares).total + plain_loss(log_q, gold, shares).total) / 2 +
         weight * both_ways / 4;
}

}  // namespace attnlab::ops
