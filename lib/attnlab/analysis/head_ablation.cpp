#include <ATen/ATen.h>
#include <attnlab/analysis/head_ablation.h>
#include <attnlab/analysis/probes.h>
#include <attnlab/base/progress.h>
#include <attnlab/translate/evaluation.h>

#include <utility>

namespace attnlab {
namespace {

/// [heads, queries, keys] -> [heads], summed over the queries. A row is first scaled to add up to
/// 1, which under a Gaussian window or a sigmoid it does not.
Tensor summed_entropy(const Tensor& weights) {
  const Tensor sizes = weights.to(at::kDouble).abs();
  const Tensor shares = sizes / sizes.sum(-1, true).clamp_min(1e-30);
  return at::special_entr(shares).sum({1, 2});
}

/// Every head with its entropy, beside the attention that it is in.
std::vector<std::pair<AblatedHead, Attention*>> survey_heads(const RunModel& run,
                                                             const corpus::ParallelText& text) {
  const corpus::EncodedCorpus pairs = encode_set(run, text);
  std::vector<WatchedAttention> watched;
  std::vector<Tensor> sums;
  std::vector<double> queries;
  for (int64_t pair = 0; pair < pairs.size(); ++pair) {
    watched = watch_attentions(run, pairs.source(pair), pairs.target(pair));
    sums.resize(watched.size(), at::zeros({}, at::kDouble));
    queries.resize(watched.size());
    for (size_t index = 0; index < watched.size(); ++index) {
      sums[index] = sums[index] + summed_entropy(watched[index].weights);
      queries[index] += static_cast<double>(watched[index].weights.size(1));
    }
  }
  std::vector<std::pair<AblatedHead, Attention*>> heads;
  for (size_t index = 0; index < watched.size(); ++index) {
    const WatchedAttention& one = watched[index];
    for (int64_t head = 0; head < one.weights.size(0); ++head) {
      const double entropy = sums[index][head].item<double>() / queries[index];
      heads.emplace_back(AblatedHead{one.site, one.layer, head + 1, entropy}, one.attention);
    }
  }
  return heads;
}

}  // namespace

HeadAblation ablate_heads(const RunModel& run, const corpus::ParallelText& text,
                          const std::optional<metrics::BleuOptions>& bleu) {
  const auto heads = survey_heads(run, text);
  if (heads.empty()) throw InputError("this model has no attention heads to mask");
  const auto measure = [&] {
    Quality quality{measure_loss(run, text).loss};
    if (bleu) {
      quality.bleu = metrics::Bleu(*bleu).corpus_score(translate_set(run, text), text.references);
    }
    return quality;
  };
  HeadAblation ablation{measure(), {}};
  Progress progress("masking heads", std::ssize(heads));
  for (const auto& [head, attention] : heads) {
    const HeadMask mask(*attention, head.head - 1);
    ablation.heads.emplace_back(head).masked = measure();
    progress.update(std::ssize(ablation.heads));
  }
  return ablation;
}

}  // namespace attnlab
