#pragma once

#include <attnlab/kernels/matrix.h>
#include <attnlab/kernels/product.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

// The output layer, for training and for search. It is computed a slice of the vocabulary at a
// time, so that logits are used up while they are still in cache.
namespace attnlab::kernels {

/// The output layer's weight, packed in slices of tokens.
class PackedVocabulary {
 public:
  struct Slice {
    Interval tokens;
    PackedMatrix forward;
    PackedMatrix backward;
  };

  enum class Passes : uint8_t { forward, both };
  void pack(const Matrix& weight, Element type, Passes passes);

  const std::vector<Slice>& slices() const { return slices_; }

 private:
  std::vector<Slice> slices_;
};

struct OutputLayer {
  const PackedVocabulary& weight;
  const float* bias = nullptr;
};

/// Rows of features in the weight's type, converted once rather than for each slice. They last
/// until the thread's next call.
Matrix in_type_of(const OutputLayer& layer, const Matrix& features);

/// Float32; they last until the thread's next call.
Matrix slice_logits(const Matrix& features, const OutputLayer& layer,
                    const PackedVocabulary::Slice& slice);

/// What is kept of some of a row's logits.
struct LogitSummary {
  float highest = std::numeric_limits<float>::lowest();
  float exponentials = 0;  ///< The sum of exp(logit - highest).
  float sum = 0;

  void add(const LogitSummary& other) {
    const float top = std::max(highest, other.highest);
    exponentials =
        exponentials * std::exp(highest - top) + other.exponentials * std::exp(other.highest - top);
    highest = top;
    sum += other.sum;
  }

  float log_total() const { return highest + std::log(exponentials); }
};

/// Summarises each row of `logits`, and writes exp(logit - highest) to `terms` if it is present.
void summarize(const Matrix& logits, const Matrix& terms, LogitSummary* summaries);

}  // namespace attnlab::kernels
