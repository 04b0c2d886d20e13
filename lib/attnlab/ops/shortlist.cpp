#include <ATen/ATen.h>
#include <attnlab/kernels/best_tokens.h>
#include <attnlab/ops/fused.h>
#include <attnlab/ops/loss.h>
#include <attnlab/ops/mode.h>
#include <attnlab/ops/shortlist.h>
#include <attnlab/ops/weight_cache.h>

#include <algorithm>

namespace attnlab::ops {
namespace {

Candidates room_for(int64_t rows, int64_t size, const Shortlist& wanted) {
  const int64_t count = std::min(wanted.count, size - std::ssize(wanted.excluded));
  return {count, std::vector<int64_t>(rows * count), std::vector<float>(rows * count),
          std::vector<float>(rows)};
}

template <typename T>
void copy_out(const at::Tensor& from, std::vector<T>& to) {
  at::from_blob(to.data(), from.sizes(), at::dtype<T>()).copy_(from);
}

}  // namespace

Candidates best_tokens(const at::Tensor& logs, const Shortlist& wanted) {
  Candidates best = room_for(logs.size(0), logs.size(1), wanted);
  const at::Tensor allowed = at::ones({logs.size(1)}, at::kBool);
  for (const int32_t token : wanted.excluded) allowed.data_ptr<bool>()[token] = false;
  const at::Tensor tokens = allowed.nonzero().squeeze(1).to(logs.device());
  const auto [values, places] = logs.index_select(1, tokens).topk(best.count, 1);
  copy_out(tokens.take(places), best.tokens);
  copy_out(values, best.logs);
  copy_out(logs.select(1, wanted.watched), best.watched_logs);
  return best;
}

Candidates best_tokens(const at::Tensor& features, const Affine& output, const Shortlist& wanted) {
  if (!fuses(output.weight)) {
    return best_tokens(log_probabilities(features, output), wanted);
  }
  const int64_t size = output.weight.size(0);
  Candidates best = room_for(features.size(0), size, wanted);
  const at::Tensor rows = readable(features);
  kernels::best_tokens(matrix_of(rows), packed_output(output),
                       {best.count, wanted.excluded, wanted.watched, best.tokens.data(),
                        best.logs.data(), best.watched_logs.data()});
  return best;
}

}  // namespace attnlab::ops
