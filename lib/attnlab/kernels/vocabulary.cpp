#include <attnlab/kernels/elementwise.h>
#include <attnlab/kernels/parallel.h>
#include <attnlab/kernels/vocabulary.h>

#include <algorithm>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE __BASE_FILE__
#include <hwy/foreach_target.h>
// After foreach_target.h, which includes the whole unit again for each instruction set.
#include <attnlab/kernels/simd-inl.h>

HWY_BEFORE_NAMESPACE();
namespace attnlab::kernels::HWY_NAMESPACE {

void summarize_rows(Matrix logits, Matrix terms, LogitSummary* summaries) {
  for (int64_t i = 0; i < logits.rows; ++i) {
    Vector high = splat(std::numeric_limits<float>::lowest()), sum = zeros();
    for_chunks(logits.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      const Vector value = load(logits.floats(i), chunk);
      high = hn::Max(high, chunk.only(value, high));
      sum += value;
    });
    summaries[i] = {.highest = hn::ReduceMax(Floats(), high), .sum = lane_sum(sum)};
  }
  for (int64_t i = 0; i < logits.rows; ++i) {
    const Row out(terms, i);
    const Vector highest = splat(summaries[i].highest);
    Vector sum = zeros();
    for_chunks(logits.columns, [&](Chunk chunk) ATTNLAB_INLINED {
      const Vector term = exp(load(logits.floats(i), chunk) - highest);
      out.put(chunk, term);
      sum += chunk.only(term, zeros());
    });
    summaries[i].exponentials = lane_sum(sum);
  }
}

}  // namespace attnlab::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace attnlab::kernels {

HWY_EXPORT(summarize_rows);

void PackedVocabulary::pack(const Matrix& weight, Element type, Passes passes) {
  const int64_t width = std::min<int64_t>(512, round_up(divide_up(weight.rows, 8), 64));
  slices_.resize(divide_up(weight.rows, width));
  for_rows(std::ssize(slices_), width * weight.columns, [&](Interval own) {
    for (int64_t index = own.begin; index < own.end; ++index) {
      Slice& slice = slices_[index];
      slice.tokens = {index * width, std::min(weight.rows, (index + 1) * width)};
      const Matrix rows = weight.row_block(slice.tokens.begin, slice.tokens.size());
      slice.forward.pack(rows, Transpose::yes, type);
      if (passes == Passes::both) slice.backward.pack(rows, Transpose::no, type);
    }
  });
}

Matrix in_type_of(const OutputLayer& layer, const Matrix& features) {
  thread_local Scratch scratch;
  const Element type = layer.weight.slices().front().forward.type();
  if (features.type == type) return features;
  const Matrix converted = scratch.matrix(type, features.rows, features.columns);
  blend(features, converted);
  return converted;
}

Matrix slice_logits(const Matrix& features, const OutputLayer& layer,
                    const PackedVocabulary::Slice& slice) {
  thread_local Scratch scratch;
  const Matrix logits = scratch.matrix(Element::f32, features.rows, slice.tokens.size());
  multiply(features, slice.forward, logits,
           {.bias = layer.bias == nullptr ? nullptr : layer.bias + slice.tokens.begin});
  return logits;
}

void summarize(const Matrix& logits, const Matrix& terms, LogitSummary* summaries) {
  HWY_DYNAMIC_DISPATCH(summarize_rows)(logits, terms, summaries);
}

}  // namespace attnlab::kernels
#endif
