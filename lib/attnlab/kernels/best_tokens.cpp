#include <attnlab/kernels/best_tokens.h>
#include <attnlab/kernels/parallel.h>

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

/// Inserts a token into a list of `size` that is sorted best first, in place of the last.
HWY_INLINE void insert(int64_t token, float logit, int64_t size, int64_t* tokens, float* logits) {
  int64_t place = size - 1;
  for (; place > 0 && logits[place - 1] < logit; --place) {
    logits[place] = logits[place - 1];
    tokens[place] = tokens[place - 1];
  }
  logits[place] = logit;
  tokens[place] = token;
}

/// Offers one slice of a row's logits to its list, which holds `filled` tokens so far. The list
/// first fills with any tokens, so that it holds real ones even if the logits are not numbers.
void offer(const float* logits, Interval slice, const BestTokens& best, int64_t row,
           int64_t& filled) {
  int64_t* tokens = best.tokens + row * best.count;
  float* logs = best.logs + row * best.count;
  const float& worst = logs[best.count - 1];
  for_chunks(slice.size(), [&](Chunk chunk) ATTNLAB_INLINED {
    if (filled == best.count && hn::AllFalse(Floats(), load(logits, chunk) > splat(worst))) return;
    for (int64_t at = chunk.at; at < chunk.at + chunk.count; ++at) {
      if (filled == best.count && !(logits[at] > worst)) continue;
      if (std::ranges::find(best.excluded, slice.begin + at) != best.excluded.end()) continue;
      filled = std::min(filled + 1, best.count);
      insert(slice.begin + at, logits[at], filled, tokens, logs);
    }
  });
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(offer);

namespace {

constexpr int64_t search_rows = 128;

void block_best(const Matrix& features, int64_t top, const OutputLayer& layer,
                const BestTokens& best) {
  std::vector<LogitSummary> summaries(features.rows), wholes(features.rows);
  std::vector<int64_t> filled(features.rows);
  for (const PackedVocabulary::Slice& slice : layer.weight.slices()) {
    const Matrix logits = slice_logits(features, layer, slice);
    summarize(logits, Matrix{}, summaries.data());
    for (int64_t i = 0; i < features.rows; ++i) {
      wholes[i].add(summaries[i]);
      if (slice.tokens.holds(best.watched)) {
        best.watched_logs[top + i] = logits.floats(i)[best.watched - slice.tokens.begin];
      }
      const bool may_enter =
          filled[i] < best.count ||
          (best.count > 0 && summaries[i].highest > best.logs[(top + i + 1) * best.count - 1]);
      if (may_enter)
        HWY_DYNAMIC_DISPATCH(offer)(logits.floats(i), slice.tokens, best, top + i, filled[i]);
    }
  }
  for (int64_t i = 0; i < features.rows; ++i) {
    const float log_total = wholes[i].log_total();
    best.watched_logs[top + i] -= log_total;
    for (float& log : std::span(best.logs + (top + i) * best.count, best.count)) log -= log_total;
  }
}

}  // namespace

void best_tokens(const Matrix& features, const OutputLayer& layer, const BestTokens& best) {
  const int parts = parts_for(features.rows * layer.weight.slices().back().tokens.end);
  const int64_t block = block_rows(features.rows, parts, search_rows);
  Jobs jobs(divide_up(features.rows, block), parts);
  run_parts(parts, [&](int part) {
    jobs.drain(part, [&](int64_t job) {
      const int64_t top = job * block;
      const Matrix rows = features.row_block(top, std::min(block, features.rows - top));
      block_best(in_type_of(layer, rows), top, layer, best);
    });
  });
}

}  // namespace attnlab::kernels
#endif
