#include <attnlab/kernels/cross_entropy.h>
#include <attnlab/kernels/elementwise.h>
#include <attnlab/kernels/parallel.h>

#include <algorithm>
#include <cmath>
#include <vector>

// For twins with logits a and b, distributions p and q, and gaps d = a - b, the divergence
// KL(p || q) + KL(q || p) is E_p[d] - E_q[d]. Its gradient is p - q + p (d - E_p[d]) for a, and
// q - p - q (d - E_q[d]) for b.

#ifndef ATTNLAB_KERNELS_CROSS_ENTROPY_ONCE
#define ATTNLAB_KERNELS_CROSS_ENTROPY_ONCE
namespace attnlab::kernels {

/// What a block of rows keeps of one slice of the vocabulary, between the loss and its gradient.
struct SliceTerms {
  Interval tokens;
  Matrix terms;  ///< exp(logit - highest), and then the logits' gradient.
  LogitSummary* summaries = nullptr;
  Matrix gaps;                ///< For twins: d, a row for each pair,
  float* gap_sums = nullptr;  ///< and each row's sum of term * d.
};

/// What is known of a row once every slice has been seen.
struct RowTotals {
  float log_total = 0;
  float gold_probability = 0;
  float mean_gap = 0;  ///< E[d] under the row's distribution.
  float relief = 0;    ///< on_gold times the rival's share of the gold token's probability.
};

}  // namespace attnlab::kernels
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

/// Fills a slice's gaps and their sums.
void compare_twins(Matrix logits, SliceTerms slice) {
  for (int64_t i = 0; i < logits.rows; i += 2) {
    const Row first(slice.terms, i), second(slice.terms, i + 1), gaps(slice.gaps, i / 2);
    Vector first_sum = zeros(), second_sum = zeros();
    for_chunks(logits.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      gaps.put(chunk, load(logits.floats(i), chunk) - load(logits.floats(i + 1), chunk));
      // The gap as it is stored, so that its rounding cancels in d - E[d].
      const Vector gap = gaps[chunk];
      first_sum = hn::MulAdd(first[chunk], gap, first_sum);
      second_sum = hn::MulAdd(second[chunk], gap, second_sum);
    });
    slice.gap_sums[i] = lane_sum(first_sum);
    slice.gap_sums[i + 1] = lane_sum(second_sum);
  }
}

/// What turns a row's terms into probabilities.
HWY_INLINE Vector term_scale(const SliceTerms& slice, const RowTotals* totals, int64_t row) {
  return splat(std::exp(slice.summaries[row].highest - totals[row].log_total));
}

/// Turns a slice's terms into its logits' gradient, softmax - target, in place.
void finish_slopes(SliceTerms slice, const RowTotals* totals, Targets targets) {
  for (int64_t i = 0; i < slice.terms.rows; ++i) {
    const Row row(slice.terms, i);
    const float relief = totals[i].relief;
    const Vector scale = term_scale(slice, totals, i) * splat(1 - relief);
    for_chunks(slice.terms.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      row.put(chunk, hn::MulSub(row[chunk], scale, splat(targets.on_others)));
    });
    // This one is a difference of two large numbers, so it must not come from a rounded term.
    if (slice.tokens.holds(targets.gold[i])) {
      row.put(Chunk{targets.gold[i] - slice.tokens.begin, 1},
              splat(totals[i].gold_probability * (1 - relief) - (targets.on_gold - relief)));
    }
  }
}

/// Likewise, with the divergence's gradient added.
void finish_twin_slopes(SliceTerms slice, const RowTotals* totals, Targets targets) {
  const Vector weight = splat(targets.on_divergence);
  for (int64_t i = 0; i < slice.terms.rows; i += 2) {
    const Row first(slice.terms, i), second(slice.terms, i + 1), gaps(slice.gaps, i / 2);
    const Vector first_mean = splat(totals[i].mean_gap);
    const Vector second_mean = splat(totals[i + 1].mean_gap);
    const auto put = [&](Chunk chunk, Vector p, Vector q, Vector target) ATTNLAB_INLINED {
      const Vector gap = gaps[chunk];
      first.put(chunk, hn::MulAdd(weight, hn::MulAdd(p, gap - first_mean, p - q), p - target));
      second.put(chunk, hn::MulAdd(weight, hn::MulAdd(q, second_mean - gap, q - p), q - target));
    };
    const Vector first_scale = term_scale(slice, totals, i);
    const Vector second_scale = term_scale(slice, totals, i + 1);
    const Vector on_others = splat(targets.on_others);
    for_chunks(slice.terms.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      put(chunk, first[chunk] * first_scale, second[chunk] * second_scale, on_others);
    });
    if (slice.tokens.holds(targets.gold[i])) {
      put(Chunk{targets.gold[i] - slice.tokens.begin, 1}, splat(totals[i].gold_probability),
          splat(totals[i + 1].gold_probability), splat(targets.on_gold));
    }
  }
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(compare_twins);
HWY_EXPORT(finish_slopes);
HWY_EXPORT(finish_twin_slopes);

namespace {

constexpr int64_t loss_rows = 256;  // Even, so that twins stay together.

/// The loss of up to loss_rows rows, which are rows `top` onwards of the batch. Each thread keeps
/// to its own slices, and so to its own part of the weight and of its gradient.
class BlockLoss {
 public:
  BlockLoss(const Matrix& features, int64_t top, const OutputLayer& layer, const Targets& targets,
            const LossResults& results)
      : features_(features),
        top_(top),
        layer_(layer),
        targets_(targets),
        results_(results),
        twins_(targets.on_divergence != 0),
        size_(layer.weight.slices().back().tokens.end),
        slice_count_(std::ssize(layer.weight.slices())),
        parts_(std::min(parts_for(features.rows * size_), static_cast<int>(slice_count_))),
        summaries_(slice_count_ * features.rows),
        gap_sums_(twins_ ? summaries_.size() : 0),
        gold_logits_(features.rows),
        totals_(features.rows) {
    thread_local Scratch term_memory, gap_memory;
    targets_.gold += top;
    if (results.features || twins_) {
      terms_ = term_memory.matrix(features.type, 1, features.rows * size_);
    }
    if (twins_) gaps_ = gap_memory.matrix(features.type, 1, features.rows / 2 * size_);
  }

  void run() {
    run_parts(parts_, [&](int part) {
      const Interval own = share(slice_count_, part, parts_, 1);
      for (int64_t index = own.begin; index < own.end; ++index) read_slice(index);
    });
    for_rows(features_.rows, 64 * slice_count_, [&](Interval own) {
      for (int64_t row = own.begin; row < own.end; ++row) total_row(row);
    });
    if (results_.features) add_gradients();
  }

 private:
  SliceTerms slice_terms(int64_t index) {
    const Interval tokens = layer_.weight.slices()[index].tokens;
    const int64_t rows = features_.rows;
    // Each slice's numbers lie together.
    const auto part_of = [&](const Matrix& all, int64_t count) {
      return Matrix{all.column_block(count * tokens.begin, 1).data, all.type, count, tokens.size(),
                    tokens.size()};
    };
    return {tokens, part_of(terms_, rows), &summaries_[index * rows], part_of(gaps_, rows / 2),
            twins_ ? &gap_sums_[index * rows] : nullptr};
  }

  void read_slice(int64_t index) {
    const SliceTerms slice = slice_terms(index);
    const Matrix logits = slice_logits(features_, layer_, layer_.weight.slices()[index]);
    for (int64_t row = 0; row < logits.rows; ++row) {
      const int64_t gold = targets_.gold[row];
      if (slice.tokens.holds(gold))
        gold_logits_[row] = logits.floats(row)[gold - slice.tokens.begin];
    }
    summarize(logits, slice.terms, slice.summaries);
    if (twins_) HWY_DYNAMIC_DISPATCH(compare_twins)(logits, slice);
  }

  void total_row(int64_t row) {
    const int64_t rows = features_.rows;
    LogitSummary whole;
    for (int64_t at = row; at < std::ssize(summaries_); at += rows) whole.add(summaries_[at]);
    const float log_total = whole.log_total();
    float mean_gap = 0;
    for (int64_t at = row; at < std::ssize(gap_sums_); at += rows) {
      mean_gap += gap_sums_[at] * std::exp(summaries_[at].highest - log_total);
    }
    const float gold_logit = gold_logits_[row];
    totals_[row] = {log_total, std::exp(gold_logit - log_total), mean_gap};
    if (targets_.rival != nullptr) {
      const float odds = std::exp(gold_logit - log_total - targets_.rival[top_ + row]);
      totals_[row].relief = targets_.on_gold / (1 + odds);
    }
    results_.gold_log[top_ + row] = gold_logit - log_total;
    results_.correct[top_ + row] = gold_logit >= whole.highest;
    results_.loss[top_ + row] = log_total - targets_.on_gold * gold_logit -
                                targets_.on_others * (whole.sum - gold_logit) +
                                targets_.on_divergence * (row % 2 == 0 ? mean_gap : -mean_gap);
  }

  void add_gradients() {
    const auto as_features = [&](float* sums) {
      return Matrix{sums, Element::f32, features_.rows, features_.columns, features_.columns};
    };
    const auto finish =
        twins_ ? HWY_DYNAMIC_POINTER(finish_twin_slopes) : HWY_DYNAMIC_POINTER(finish_slopes);
    const std::span<float> total =
        sum_parts(parts_, features_.rows * features_.columns, [&](int part, float* sums) {
          const Interval own = share(slice_count_, part, parts_, 1);
          // Last first: those terms are still in cache.
          for (int64_t index = own.end - 1; index >= own.begin; --index) {
            const SliceTerms slice = slice_terms(index);
            finish(slice, totals_.data(), targets_);
            linear_backward(slice.terms, features_, layer_.weight.slices()[index].backward,
                            {as_features(sums).accumulating(),
                             results_.weight.row_block(slice.tokens.begin, slice.tokens.size()),
                             results_.bias.column_block(slice.tokens.begin, slice.tokens.size())});
          }
        });
    blend(as_features(total.data()), results_.features.row_block(top_, features_.rows));
  }

  Matrix features_;
  int64_t top_;
  const OutputLayer& layer_;
  Targets targets_;
  const LossResults& results_;
  bool twins_;
  int64_t size_;
  int64_t slice_count_;
  int parts_;
  Matrix terms_;
  Matrix gaps_;
  std::vector<LogitSummary> summaries_;  ///< [slices, rows]
  std::vector<float> gap_sums_;          ///< Likewise.
  std::vector<float> gold_logits_;
  std::vector<RowTotals> totals_;
};

}  // namespace

void cross_entropy(const Matrix& features, const OutputLayer& layer, const Targets& targets,
                   const LossResults& results) {
  for (int64_t top = 0; top < features.rows; top += loss_rows) {
    const Matrix block = features.row_block(top, std::min(loss_rows, features.rows - top));
    BlockLoss(in_type_of(layer, block), top, layer, targets, results).run();
  }
}

}  // namespace attnlab::kernels
#endif
