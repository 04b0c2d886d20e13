#include <ATen/ATen.h>
#include <attnlab/analysis/probes.h>
#include <attnlab/models/model.h>
#include <attnlab/ops/mode.h>
#include <c10/util/ScopeExit.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <map>

namespace attnlab {
namespace {

/// An attention's calls, each [1, heads, queries, keys], as one [heads, queries, keys].
Tensor joined_calls(const std::vector<Tensor>& calls) {
  return at::cat(calls, 2).detach()[0].to(at::kCPU, at::kFloat).contiguous();
}

Tensor slopes_at(const std::vector<Tensor>& calls, const Tensor& log_probability) {
  if (!std::ranges::all_of(calls, &Tensor::requires_grad)) return {};
  const std::vector<Tensor> slopes =
      torch::autograd::grad({log_probability}, calls, {}, /*retain_graph=*/true,
                            /*create_graph=*/false, /*allow_unused=*/true);
  return std::ranges::all_of(slopes, &Tensor::defined) ? joined_calls(slopes) : Tensor();
}

}  // namespace

std::vector<WatchedAttention> watch_attentions(const RunModel& run, Sentence source,
                                               Sentence target, Slopes slopes) {
  std::vector<WatchedAttention> watched;
  for (const AttentionSite& site : run.model->sites()) {
    int64_t layer = 0;
    for (Attention* attention : site.layers) watched.push_back({site.name, ++layer, attention, {}});
  }
  // An RNN attends once for each token, and a Transformer once for all of them.
  std::map<const Attention*, std::vector<Tensor>> calls;
  Tensor log_probability;
  {
    const auto unhook = c10::make_scope_exit([&] {
      for (const WatchedAttention& one : watched) one.attention->hook = nullptr;
    });
    for (const WatchedAttention& one : watched) {
      one.attention->hook = [&calls, attention = one.attention](
                                const Packed& queries, const Memory& memory, State& state) {
        state.wants_weights = true;
        Attended attended = attention->attend(queries, memory, state);
        if (attended.weights.defined()) calls[attention].push_back(attended.weights);
        return attended;
      };
    }
    const at::AutoGradMode recording(slopes == Slopes::yes);
    const ops::ModeGuard mode(slopes == Slopes::yes
                                  ? ops::Mode{ops::Precision::full, ops::Path::plain}
                                  : run.runtime.mode());
    run.model->eval();
    const Batch batch = make_batch({&source, 1}, {&target, 1}, run.runtime.device);
    if (slopes == Slopes::yes) {
      log_probability = -run.model->loss(batch).total;
    } else {
      run.model->features(batch);
    }
  }
  std::erase_if(watched,
                [&](const WatchedAttention& one) { return !calls.contains(one.attention); });
  for (WatchedAttention& one : watched) {
    one.weights = joined_calls(calls.at(one.attention));
    if (slopes == Slopes::yes && one.site == site_name(Site::source)) {
      one.slopes = slopes_at(calls.at(one.attention), log_probability);
    }
  }
  return watched;
}

HeadMask::HeadMask(Attention& attention, int64_t head) : attention_(attention) {
  attention.hook = [&attention, head](const Packed& queries, const Memory& memory, State& state) {
    state.head_to_mask = head;
    Attended attended = attention.attend(queries, memory, state);
    if (state.head_to_mask) {
      throw InputError("this type of attention cannot mask a head: it ignores State::head_to_mask");
    }
    return attended;
  };
}

}  // namespace attnlab
