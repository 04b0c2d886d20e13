#include <ATen/ATen.h>
#include <attnlab/analysis/probes.h>
#include <attnlab/models/model.h>
#include <attnlab/ops/mode.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <map>

namespace attnlab {
std::vector<WatchedAttention> watch_attentions(const RunModel& run, Sentence source,
                                               Sentence target) {
  std::vector<WatchedAttention> watched;
  for (const AttentionSite& site : run.model->sites()) {
    int64_t layer = 0;
    for (Attention* attention : site.layers) watched.push_back({site.name, ++layer, attention, {}});
  }
  // An RNN attends once for each token, and a Transformer once for all of them.
  std::map<const Attention*, std::vector<Tensor>> calls;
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
    const at::NoGradGuard no_grad;
    const ops::ModeGuard mode(run.runtime.mode());
    run.model->eval();
    run.model->features(make_batch({&source, 1}, {&target, 1}, run.runtime.device));
  }
  std::erase_if(watched,
                [&](const WatchedAttention& one) { return !calls.contains(one.attention); });
  for (WatchedAttention& one : watched) {
    one.weights = at::cat(calls.at(one.attention), 2)[0].to(at::kCPU, at::kFloat).contiguous();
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
